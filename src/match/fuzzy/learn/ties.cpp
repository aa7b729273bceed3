#include "match/fuzzy/learn/ties.h"

#include <algorithm>

#include "match/fuzzy/priors.h"

namespace er::fuzzy {
namespace {

constexpr double prior_strangers = 10;

// How one field compares in the pairs that share another field's value. Strangers are pairs that are no duplicates.
struct Tally {
  double pairs = 0;
  double strangers = 0;
  PerLevel<double> strangers_at{};

  // A few strangers among many duplicates are more likely duplicates with many errors, so they are watered down.
  double diluted() const { return strangers + (pairs - strangers) / 10 + prior_strangers; }
};

bool has_unlike_name(const Weights& weights, const Agreement* pair) {
  for (size_t f = 0; f < weights.fields.size(); ++f) {
    if (weights.fields[f].names && pair[f].level != Level::missing && !agrees(pair[f].level)) return true;
  }
  return false;
}

// `shared` is how often strangers are believed to share the field, before any are seen.
void set_limits(const Tally& tally, double shared, const PerLevel<LevelWeight>& levels, Tie& tie) {
  for (const Level level : all_levels) {
    const auto [m, u, base] = levels[level];
    const double seen = std::max(tally.strangers_at[level] - 0.5, 0.0);
    const double rate = (seen + prior_strangers * shared * m) / tally.diluted();
    const bool is_tied = m > 0 && !differs(level) && rate > 1.5 * u + m / 100;
    tie.at_most[level] = is_tied ? std::max(log2_of(m / rate), agrees(level) ? 0.25F : -5.0F) : INFINITY;
  }
}

}  // namespace

void learn_ties(const Fields& fields, const Survey& survey, UnlikeNames belief, size_t threads, Weights& weights) {
  // A pair whose names agree is judged without ties. Otherwise duplicates that a tie had once turned into strangers
  // would be the evidence for that tie.
  const Weights tied = weights;
  Weights untied = weights;
  for (FieldWeights& field : untied.fields) {
    field.lead = 0;
    std::ranges::fill(field.ties, Tie());
  }
  const auto chance_of_match = [&](const Agreement* pair) {
    if (!has_unlike_name(tied, pair)) return probability(untied.weigh(pair));
    return belief == UnlikeNames::never_match ? 0 : probability(tied.weigh(pair));
  };

  parallel_for(threads, fields.size(), [&](size_t f, size_t /*worker*/) {
    const Comparisons& pairs = survey.sharing[f];
    std::vector<Tally> tallies(fields.size());
    for (size_t i = 0; i < pairs.size(); ++i) {
      const double stranger = 1 - chance_of_match(pairs[i]);
      for (size_t g = 0; g < fields.size(); ++g) {
        if (pairs[i][g].level == Level::missing) continue;
        ++tallies[g].pairs;
        tallies[g].strangers += stranger;
        tallies[g].strangers_at[pairs[i][g].level] += stranger;
      }
    }
    weights.fields[f].lead = log2_of((tallies[f].pairs + prior_strangers) / tallies[f].diluted());
    for (size_t g = 0; g < fields.size(); ++g) {
      const double shared = is_whole_name(fields, g) ? shared_whole_name : prior_of(fields[g].kind).shared;
      const double among_namesakes = shared / 5;
      if (g == f) continue;
      set_limits(tallies[g], fields[f].kind == Kind::name ? among_namesakes : shared, tied.fields[g].levels,
                 weights.fields[g].ties[f]);
    }
  });
}

void learn_joint_changes(const Comparisons& pairs, std::span<const float> matches, Weights& weights) {
  constexpr float closely_tied = 1.5F;
  const size_t count = weights.fields.size();
  std::vector<std::array<double, most_fields>> changed(count);   // [f][g]: matches that differ in f, and have g
  std::vector<std::array<double, most_fields>> together(count);  // those of them that differ in g too
  for (size_t i = 0; i < pairs.size(); ++i) {
    for (size_t f = 0; f < count && matches[i] > 1e-4; ++f) {
      for (size_t g = 0; g < count && differs(pairs[i][f].level); ++g) {
        changed[f][g] += pairs[i][g].level != Level::missing ? matches[i] : 0;
        together[f][g] += differs(pairs[i][g].level) ? matches[i] : 0;
      }
    }
  }
  for (size_t f = 0; f < count; ++f) {
    for (size_t g = 0; g < count; ++g) {
      const FieldWeights& first = weights.fields[f];
      Tie& tie = weights.fields[g].ties[f];
      const bool is_tied = !first.names && !weights.fields[g].names &&
                           std::min(tie.at_most[Level::exact], first.ties[g].at_most[Level::exact]) <= closely_tied;
      const double share = (together[f][g] + prior_joint_change * prior_matches) / (changed[f][g] + prior_matches);
      tie.at_least = is_tied && share > 0.5 ? log2_of(share) : -INFINITY;
    }
  }
}

}  // namespace er::fuzzy
