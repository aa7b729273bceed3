#include <algorithm>

#include "pg/row.h"
#include "survive/step.h"
#include "survive/text_length.h"

namespace er::survive {
namespace {

using syntax::Kind;
using syntax::Technique;

// Keeps those of the highest rank. The lowest is to have no value for the subject, if there is one.
template <typename RankOf, typename Compare>
class Ranking final : public Step {
 public:
  Ranking(std::optional<Subject> subject, RankOf rank_of, Compare compare)
      : subject_(subject), rank_of_(std::move(rank_of)), compare_(std::move(compare)) {}

  size_t narrow(const Group& group, Candidates candidates) override {
    size_t kept = 0;
    decltype(rank_of_(group, 0)) best{};
    for (const uint32_t record : candidates) {
      check_interrupts();
      if (subject_ && !subject_->is_in(group.records[record])) continue;
      const auto rank = rank_of_(group, record);
      const int order = kept == 0 ? 1 : compare_(rank, best);
      // No branches: which way a comparison goes cannot be predicted.
      best = order > 0 ? rank : best;
      kept &= -static_cast<size_t>(order <= 0);
      candidates[kept] = record;
      kept += static_cast<size_t>(order >= 0);
    }
    return kept == 0 ? candidates.size() : kept;
  }

 private:
  std::optional<Subject> subject_;
  RankOf rank_of_;
  Compare compare_;
};

struct Natural {
  template <typename T>
  int operator()(T a, T b) const {
    return pg::three_way(a, b);
  }
};

template <typename RankOf, typename Compare = Natural>
std::unique_ptr<Step> ranking(std::optional<Subject> subject, RankOf rank_of, Compare compare = {}) {
  return std::make_unique<Ranking<RankOf, Compare>>(subject, std::move(rank_of), std::move(compare));
}

std::unique_ptr<Step> by_length(const Subject& subject, int sign) {
  return ranking(subject,
                 [subject, sign, print = pg::Printer(subject.column().type)](const Group& group, uint32_t record) {
                   return sign * trimmed_length_of(print(subject.of(group.records[record])));
                 });
}

std::unique_ptr<Step> by_value(const Subject& subject, int sign) {
  const pg::ValueOrder order(subject.column());
  return ranking(
      subject,
      [subject, order](const Group& group, uint32_t record) { return order.key(subject.of(group.records[record])); },
      [order, sign](Datum a, Datum b) { return sign * pg::three_way(order.compare(a, b), 0); });
}

std::unique_ptr<Step> by_preference(const Subject& subject, std::span<const syntax::Expression> list) {
  const pg::ValueOrder order(subject.column());
  std::vector<Datum> keys;
  for (const syntax::Expression& literal : list)
    keys.push_back(order.key(read_literal(literal, subject.column().type)));
  // A missing value is not listed, and no worse than another that is not.
  return ranking(std::nullopt, [subject, order, keys](const Group& group, uint32_t record) -> ptrdiff_t {
    if (!subject.is_in(group.records[record])) return 0;
    const Datum key = order.key(subject.of(group.records[record]));
    return keys.end() - std::ranges::find_if(keys, [&](Datum listed) { return order.equal(key, listed); });
  });
}

std::unique_ptr<Step> by_completeness(std::span<const size_t> target, bool parenthesised, const Scope& scope) {
  std::vector<size_t> counted(target.begin(), parenthesised ? target.end() : target.begin());
  return ranking(std::nullopt, [counted, &columns = scope.columns](const Group& group, uint32_t record) {
    const auto is_present = [&](size_t column) {
      return !pg::is_missing(columns[column], group.records[record][column]);
    };
    size_t present = std::ranges::count_if(counted, is_present);
    for (size_t i = 0; counted.empty() && i < columns.size(); ++i) present += !columns[i].is_dropped && is_present(i);
    return present;
  });
}

class MostTrusted final : public Step {
 public:
  explicit MostTrusted(Subject subject) : subject_(subject) {}

  size_t narrow(const Group& group, Candidates candidates) override {
    const auto has_value = [&](uint32_t record) { return subject_.is_in(group.records[record]); };
    if (std::ranges::none_of(candidates, has_value)) return candidates.size();
    return group.keep_trusted(candidates.first(keep_if(candidates, has_value)), subject_.position());
  }

 private:
  Subject subject_;
};

std::unique_ptr<Step> by_trust(const Subject& subject, size_t at, const Scope& scope) {
  if (!scope.has_trust) {
    throw RuleError(at, sqlstate::feature_not_supported, "most_trusted is only for the hub, whose sources have trust",
                    "Compute er.trust(...) in a column, and use max(that column).");
  }
  if (!scope.is_target(subject.position())) {
    throw RuleError(at, sqlstate::invalid_parameter_value, concat(quoted_name(subject.column().name), " has no trust"),
                    "Name one of the attributes.");
  }
  return std::make_unique<MostTrusted>(subject);
}

std::unique_ptr<Step> by_comparison(const Subject& subject, Kind kind, const syntax::Step& step, Scope& scope) {
  const syntax::Expression column{.kind = Kind::current_column, .at = step.at, .text = subject.column().name};
  return compile_condition({.kind = kind, .at = step.at, .operands = {column, step.arguments[0]}}, scope);
}

}  // namespace

std::unique_ptr<Step> compile_technique(const syntax::Step& step, std::span<const size_t> target, bool parenthesised,
                                        Scope& scope) {
  const size_t position = step.column ? scope.find(*step.column) : target.front();
  const Subject subject(scope.columns, position);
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
      return by_comparison(subject, Kind::equal, step, scope);
    case Technique::not_equals:
      return by_comparison(subject, Kind::not_equal, step, scope);
    case Technique::greater_than:
      return by_comparison(subject, Kind::greater_or_equal, step, scope);
    case Technique::less_than:
      return by_comparison(subject, Kind::less_or_equal, step, scope);
    case Technique::max:
      return by_value(subject, 1);
    case Technique::min:
      return by_value(subject, -1);
    case Technique::prefer:
      return by_preference(subject, step.arguments);
    case Technique::most_complete:
      return by_completeness(target, parenthesised, scope);
    case Technique::most_trusted:
      return by_trust(subject, step.at, scope);
    case Technique::at_least_one:
    case Technique::condition:
      break;
  }
  return nullptr;
}

}  // namespace er::survive
