#include <algorithm>

#include "pg/row.h"
#include "survive/step.h"
#include "survive/text_length.h"

namespace er::survive {
namespace {

using syntax::Kind;
using syntax::Technique;

// The column that a technique looks at.
struct Subject {
  size_t position;
  pg::Column column;

  // Empty where it is missing.
  pg::Value operator()(const Group& group, uint32_t record) const {
    const pg::Value value = group.records[record][position];
    return pg::is_missing(column, value) ? pg::Value() : value;
  }
};

// Keeps those of the highest rank. An empty rank is the lowest.
template <typename RankOf, typename Compare>
class Ranking final : public Step {
 public:
  Ranking(RankOf rank_of, Compare compare) : rank_of_(std::move(rank_of)), compare_(std::move(compare)) {}

  size_t narrow(const Group& group, Candidates candidates) override {
    size_t kept = 0;
    decltype(rank_of_(group, 0)) best;
    for (const uint32_t record : candidates) {
      check_interrupts();
      const auto rank = rank_of_(group, record);
      const int order = rank && best ? compare_(*rank, *best) : three_way(rank.has_value(), best.has_value());
      if (order > 0) {
        best = rank;
        kept = 0;
      }
      if (order >= 0) candidates[kept++] = record;
    }
    return kept;
  }

 private:
  RankOf rank_of_;
  Compare compare_;
};

template <typename RankOf, typename Compare>
std::unique_ptr<Step> ranking(RankOf rank_of, Compare compare) {
  return std::make_unique<Ranking<RankOf, Compare>>(std::move(rank_of), std::move(compare));
}

template <typename RankOf>
std::unique_ptr<Step> ranking(RankOf rank_of) {
  return ranking(std::move(rank_of), [](auto a, auto b) { return three_way(a, b); });
}

std::unique_ptr<Step> by_length(const Subject& subject, int sign, Scope& scope) {
  return ranking([subject, sign, print = scope.printer(subject.column.type)](const Group& group, uint32_t record) {
    const pg::Value value = subject(group, record);
    return value ? std::optional(sign * trimmed_length_of(print(*value))) : std::nullopt;
  });
}

std::unique_ptr<Step> by_value(const Subject& subject, int sign, Scope& scope) {
  const ValueOrder order = scope.order(subject.column);
  return ranking(
      [subject, order](const Group& group, uint32_t record) {
        const pg::Value value = subject(group, record);
        return value ? pg::Value(order.key(*value)) : value;
      },
      [order, sign](Datum a, Datum b) { return sign * three_way(order.compare(a, b), 0); });
}

std::unique_ptr<Step> by_preference(const Subject& subject, std::span<const syntax::Expression> list, Scope& scope) {
  const ValueOrder order = scope.order(subject.column);
  std::vector<Datum> keys;
  for (const syntax::Expression& literal : list) keys.push_back(order.key(read_literal(literal, subject.column.type)));
  return ranking([subject, order, keys](const Group& group, uint32_t record) -> std::optional<size_t> {
    const pg::Value value = subject(group, record);
    if (!value) return std::nullopt;
    const Datum key = order.key(*value);
    for (size_t i = 0; i < keys.size(); ++i) {
      if (order.equal(key, keys[i])) return keys.size() - i;
    }
    return std::nullopt;
  });
}

std::unique_ptr<Step> by_completeness(std::span<const size_t> target, bool parenthesised, const Scope& scope) {
  std::vector<size_t> counted(target.begin(), parenthesised ? target.end() : target.begin());
  for (size_t i = 0; !parenthesised && i < scope.columns.size(); ++i) {
    if (!scope.columns[i].is_dropped) counted.push_back(i);
  }
  return ranking([counted, &columns = scope.columns](const Group& group, uint32_t record) {
    return std::optional(std::ranges::count_if(
        counted, [&](size_t position) { return !pg::is_missing(columns[position], group.records[record][position]); }));
  });
}

std::unique_ptr<Step> by_trust(const Subject& subject, size_t at, Scope& scope) {
  if (!scope.has_trust) {
    throw RuleError(at, sqlstate::feature_not_supported, "most_trusted is only for the hub, whose sources have trust",
                    "Compute er.trust(...) in a column, and use max(that column).");
  }
  if (subject.position >= scope.target_count) {
    throw RuleError(at, sqlstate::invalid_parameter_value, concat(quoted_name(subject.column.name), " has no trust"),
                    "Name one of the attributes.");
  }
  scope.uses_trust = true;
  return ranking([subject](const Group& group, uint32_t record) {
    return subject(group, record) ? std::optional(group.trust(record, subject.position)) : std::nullopt;
  });
}

std::unique_ptr<Step> by_comparison(const Subject& subject, Kind kind, const syntax::Step& step, Scope& scope) {
  const syntax::Expression column{.kind = Kind::current_column, .at = step.at, .text = subject.column.name};
  return compile_condition({.kind = kind, .at = step.at, .operands = {column, step.arguments[0]}}, scope);
}

class Frequency final : public Step {
 public:
  Frequency(Subject subject, bool counts_missing, Scope& scope)
      : subject_(std::move(subject)), order_(scope.order(subject_.column)), counts_missing_(counts_missing) {}

  size_t narrow(const Group& group, Candidates candidates) override {
    if (votes_.size() < candidates.size()) votes_.resize(candidates.size());
    if (counts_.size() < group.records.size()) counts_.resize(group.records.size());
    size_t present = 0;
    for (const uint32_t record : candidates) {
      check_interrupts();
      counts_[record] = 0;
      if (const pg::Value value = subject_(group, record)) votes_[present++] = {order_.key(*value), record};
    }
    const std::span votes(votes_.data(), present);
    const uint32_t most = present <= few ? count_by_pairs(votes) : count_by_sorting(votes);
    const size_t missing = counts_missing_ ? candidates.size() - present : 0;
    return keep_if(candidates, [&](uint32_t record) {
      return (counts_[record] == 0 ? missing : counts_[record]) == std::max<size_t>(most, missing);
    });
  }

 private:
  static constexpr size_t few = 12;

  struct Vote {
    Datum key;
    uint32_t record;
  };

  // Gives each vote of a run of equal ones the run's length, and returns that.
  uint32_t tally(std::span<const Vote> run) {
    for (const Vote& vote : run) counts_[vote.record] = static_cast<uint32_t>(run.size());
    return static_cast<uint32_t>(run.size());
  }

  uint32_t count_by_pairs(std::span<Vote> votes) {
    uint32_t most = 0;
    for (size_t run = 1; !votes.empty(); votes = votes.subspan(run), run = 1) {
      for (size_t i = 1; i < votes.size(); ++i) {
        if (order_.equal(votes[0].key, votes[i].key)) std::swap(votes[run++], votes[i]);
      }
      most = std::max(most, tally(votes.first(run)));
    }
    return most;
  }

  uint32_t count_by_sorting(std::span<Vote> votes) {
    // A merge sort stays in bounds even if a user's type is not consistent about its order.
    std::stable_sort(votes.begin(), votes.end(), [&](const Vote& a, const Vote& b) {
      check_interrupts();
      return order_.gather(a.key, b.key) < 0;
    });
    uint32_t most = 0;
    for (size_t run = 1; !votes.empty(); votes = votes.subspan(run), run = 1) {
      check_interrupts();
      while (run < votes.size() && order_.equal(votes[0].key, votes[run].key)) ++run;
      most = std::max(most, tally(votes.first(run)));
    }
    return most;
  }

  Subject subject_;
  ValueOrder order_;
  bool counts_missing_;
  std::vector<Vote> votes_;
  std::vector<uint32_t> counts_;  // for each record of the group; 0 if its value is missing
};

}  // namespace

std::unique_ptr<Step> compile_technique(const syntax::Step& step, std::span<const size_t> target, bool parenthesised,
                                        Scope& scope) {
  const size_t position = step.column ? scope.find(*step.column) : target.front();
  const Subject subject{position, scope.columns[position]};
  switch (step.technique) {
    case Technique::longest:
      return by_length(subject, 1, scope);
    case Technique::shortest:
      return by_length(subject, -1, scope);
    case Technique::most_frequent:
      return std::make_unique<Frequency>(subject, true, scope);
    case Technique::most_frequent_nonblank:
      return std::make_unique<Frequency>(subject, false, scope);
    case Technique::equals:
      return by_comparison(subject, Kind::equal, step, scope);
    case Technique::not_equals:
      return by_comparison(subject, Kind::not_equal, step, scope);
    case Technique::greater_than:
      return by_comparison(subject, Kind::greater_or_equal, step, scope);
    case Technique::less_than:
      return by_comparison(subject, Kind::less_or_equal, step, scope);
    case Technique::max:
      return by_value(subject, 1, scope);
    case Technique::min:
      return by_value(subject, -1, scope);
    case Technique::prefer:
      return by_preference(subject, step.arguments, scope);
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
