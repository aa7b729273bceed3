#include <algorithm>

#include "survive/narrowing.h"
#include "survive/text_length.h"

namespace er::survive {
namespace {

using syntax::ExpressionKind;
using syntax::Technique;

// Keeps the candidates of the highest rank. If there is a subject, those that have no value for it rank lowest.
template <typename RankOf, typename Compare>
class Ranking final : public Narrowing {
 public:
  Ranking(std::optional<Subject> subject, RankOf rank_of, Compare compare)
      : subject_(subject), rank_of_(std::move(rank_of)), compare_(std::move(compare)) {}

  size_t narrow(Group& group, Candidates all) override {
    return group.narrow_in_blocks(all, [this](std::span<pg::RowView> rows, Candidates candidates, bool) {
      return narrow_block(rows, candidates);
    });
  }

 private:
  size_t narrow_block(std::span<pg::RowView> rows, Candidates candidates) {
    size_t kept = 0;
    decltype(rank_of_(rows[0])) best{};
    for (const uint32_t record : candidates) {
      check_interrupts();
      if (subject_ && !subject_->is_in(rows[record])) continue;
      const auto rank = rank_of_(rows[record]);
      const int order = kept == 0 ? 1 : compare_(rank, best);
      // No branches: which way a comparison goes cannot be predicted.
      best = order > 0 ? rank : best;
      kept &= -static_cast<size_t>(order <= 0);
      candidates[kept] = record;
      kept += static_cast<size_t>(order >= 0);
    }
    return kept == 0 ? candidates.size() : kept;
  }

  std::optional<Subject> subject_;
  RankOf rank_of_;
  Compare compare_;
};

constexpr auto natural_order = [](auto a, auto b) { return pg::three_way(a, b); };

template <typename RankOf, typename Compare = std::remove_const_t<decltype(natural_order)>>
std::unique_ptr<Narrowing> ranking(std::optional<Subject> subject, RankOf rank_of, Compare compare = {}) {
  return std::make_unique<Ranking<RankOf, Compare>>(subject, std::move(rank_of), std::move(compare));
}

std::unique_ptr<Narrowing> by_length(const Subject& subject, int sign) {
  return ranking(subject, [subject, sign, print = pg::Printer(subject.column().type)](pg::RowView record) {
    return sign * trimmed_length_of(print(subject.of(record)));
  });
}

std::unique_ptr<Narrowing> by_value(const Subject& subject, int sign) {
  const pg::ValueOrder order(subject.column());
  return ranking(
      subject, [subject, order](pg::RowView record) { return order.key(subject.of(record)); },
      [order, sign](Datum a, Datum b) { return sign * pg::three_way(order.compare(a, b), 0); });
}

std::unique_ptr<Narrowing> by_preference(const Subject& subject, std::span<const syntax::Expression> list) {
  const pg::ValueOrder order(subject.column());
  std::vector<Datum> keys;
  for (const syntax::Expression& literal : list)
    keys.push_back(order.key(read_literal(literal, subject.column().type)));
  // A missing value ranks the same as any value that is not in the list.
  return ranking(std::nullopt, [subject, order, keys](pg::RowView record) -> ptrdiff_t {
    if (!subject.is_in(record)) return 0;
    const Datum key = order.key(subject.of(record));
    return keys.end() - std::ranges::find_if(keys, [&](Datum listed) { return order.equal(key, listed); });
  });
}

std::unique_ptr<Narrowing> by_completeness(std::span<const size_t> target, bool parenthesised,
                                           const RuleContext& context) {
  std::vector<size_t> counted(target.begin(), parenthesised ? target.end() : target.begin());
  return ranking(std::nullopt, [counted, &columns = context.columns](pg::RowView record) {
    const auto is_present = [&](size_t column) { return !pg::is_missing(columns[column], record[column]); };
    size_t present = std::ranges::count_if(counted, is_present);
    for (size_t i = 0; counted.empty() && i < columns.size(); ++i) present += !columns[i].is_dropped && is_present(i);
    return present;
  });
}

class MostTrusted final : public Narrowing {
 public:
  MostTrusted(Subject subject, KeepTrusted keep_trusted) : subject_(subject), keep_trusted_(std::move(keep_trusted)) {}

  size_t narrow(Group& group, Candidates candidates) override { return keep_trusted_(group, candidates, subject_); }

 private:
  Subject subject_;
  KeepTrusted keep_trusted_;
};

std::unique_ptr<Narrowing> by_trust(const Subject& subject, size_t at, const RuleContext& context) {
  if (!context.keep_trusted) {
    throw RuleError(at, sqlstate::feature_not_supported, "most_trusted is only for the hub, whose sources have trust",
                    "Compute er.trust(...) in a column, and use max(that column).");
  }
  if (!context.is_target(subject.position())) {
    throw RuleError(at, sqlstate::invalid_parameter_value, concat(quoted_name(subject.column().name), " has no trust"),
                    "Name one of the attributes.");
  }
  return std::make_unique<MostTrusted>(subject, context.keep_trusted);
}

std::unique_ptr<Narrowing> by_comparison(const Subject& subject, ExpressionKind kind, const syntax::RuleStep& step,
                                         RuleContext& context) {
  const syntax::Expression column{.kind = ExpressionKind::current_column, .at = step.at, .text = subject.column().name};
  return compile_condition({.kind = kind, .at = step.at, .operands = {column, step.arguments[0]}}, context);
}

}  // namespace

std::unique_ptr<Narrowing> compile_technique(const syntax::RuleStep& step, std::span<const size_t> target,
                                             bool parenthesised, RuleContext& context) {
  const size_t position = step.column ? context.find(*step.column) : target.front();
  const Subject subject(context.columns, position);
  switch (step.technique) {
    case Technique::longest:
      return by_length(subject, 1);
    case Technique::shortest:
      return by_length(subject, -1);
    case Technique::most_frequent:
      return by_frequency(subject, true);
    case Technique::most_frequent_nonblank:
      return by_frequency(subject, false);
    case Technique::equals:
      return by_comparison(subject, ExpressionKind::equal, step, context);
    case Technique::not_equals:
      return by_comparison(subject, ExpressionKind::not_equal, step, context);
    case Technique::greater_than:
      return by_comparison(subject, ExpressionKind::greater_or_equal, step, context);
    case Technique::less_than:
      return by_comparison(subject, ExpressionKind::less_or_equal, step, context);
    case Technique::max:
      return by_value(subject, 1);
    case Technique::min:
      return by_value(subject, -1);
    case Technique::prefer:
      return by_preference(subject, step.arguments);
    case Technique::most_complete:
      return by_completeness(target, parenthesised, context);
    case Technique::most_trusted:
      return by_trust(subject, step.at, context);
    case Technique::at_least_one:
    case Technique::condition:
      break;
  }
  return nullptr;
}

}  // namespace er::survive
