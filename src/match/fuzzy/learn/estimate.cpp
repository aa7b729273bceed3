#include "match/fuzzy/learn/estimate.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "match/fuzzy/priors.h"

namespace er::fuzzy {
namespace {

constexpr int rounds = 12;
constexpr double prior_random_pairs = 2000;

double sum(std::span<const double> numbers) { return std::accumulate(numbers.begin(), numbers.end(), 0.0); }

constexpr double prior_strangers = 10;

// How one field compares in the pairs that share another field's value. Strangers are pairs that are no duplicates.
struct StrangerCount {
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
void set_limits(const StrangerCount& tally, double shared, const PerLevel<LevelWeight>& levels, Tie& tie) {
  for (const Level level : all_levels) {
    const auto [m, u, base] = levels[level];
    const double seen = std::max(tally.strangers_at[level] - 0.5, 0.0);
    const double rate = (seen + prior_strangers * shared * m) / tally.diluted();
    const bool is_tied = m > 0 && !differs(level) && rate > 1.5 * u + m / 100;
    tie.at_most[level] = is_tied ? std::max(log2_of(m / rate), agrees(level) ? 0.25F : -5.0F) : INFINITY;
  }
}

// Training starts from the belief that records with unlike names are no duplicates.
enum class UnlikeNames : bool { never_match, may_match };

// Learns which fields go together. Fellegi and Sunter take fields to be independent, and so take the members of a
// household, who share a street, a town, a postcode, a telephone and a surname, for one person.
// It sets each field's `lead` and its ties' `at_most`, from the non-duplicates that share a value.
void learn_ties(const RuleFields& fields, const Survey& survey, UnlikeNames belief, size_t threads, Weights& weights) {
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
    std::vector<StrangerCount> tallies(fields.size());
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

// Sets `at_least`: closely tied fields change together, as when someone moves house.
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

class Estimator {
 public:
  Estimator(const RuleFields& fields, const Survey& survey, size_t threads)
      : fields_(fields), survey_(survey), threads_(threads), records_(static_cast<double>(survey.records)) {
    weights_ = Weights::blank(fields);
    for (size_t rarity = 0; rarity < discounts_.size(); ++rarity) {
      discounts_[rarity] = std::exp2(-near_rarity_share * bits_per_rarity * static_cast<double>(rarity));
    }
  }

  Estimate run() {
    weights_.prior = -log2_of(records_ + prior_records);
    learn_u(std::vector<float>(survey_.random.size()));
    learn_m(std::vector<float>(survey_.likely.size()));
    if (compared_count(fields_) == 1) {
      // One field cannot tell a duplicate from a namesake, so there is nothing to learn. Its rare values are trusted.
      weights_.prior += 4;
      if (has_words(fields_[0].kind)) weights_.fields[0].levels[Level::close].base += 2;  // as with Ltd and Limited
      return {weights_, chances(survey_.likely)};
    }
    learn_ties(fields_, survey_, UnlikeNames::never_match, threads_, weights_);
    learn_joint_changes(survey_.likely, std::vector<float>(survey_.likely.size()), weights_);
    for (int round = 0; round < rounds; ++round) {
      const std::vector<float> matches = chances(survey_.likely);
      if (round % 4 == 1) learn_u(chances(survey_.random));
      learn_prior(matches);
      learn_m(matches);
      learn_ties(fields_, survey_, UnlikeNames::may_match, threads_, weights_);
      learn_joint_changes(survey_.likely, matches, weights_);
    }
    return {weights_, chances(survey_.likely)};
  }

 private:
  std::vector<float> chances(const Comparisons& pairs) const {
    std::vector<float> result(pairs.size());
    parallel_each(threads_, pairs.size(),
                  [&](size_t i) { result[i] = static_cast<float>(probability(weights_.weigh(pairs[i]))); });
    return result;
  }

  void learn_prior(std::span<const float> matches) {
    const auto anchors = static_cast<double>(std::max<size_t>(survey_.blocks.size(), 1));
    const double duplicates = std::accumulate(matches.begin(), matches.end(), 0.0) / anchors;  // of one record
    const double all = records_ + prior_records;
    weights_.prior = bits_of((duplicates * records_ + prior_records) / (all * all));
  }

  void learn_u(std::span<const float> matches) {
    for (size_t f = 0; f < fields_.size(); ++f) {
      PerLevel<double> seen{};
      for (size_t i = 0; i < matches.size(); ++i) {
        const Level level = survey_.random[i][f].level;
        if (level != Level::missing) seen[level] += 1 - matches[i];
      }
      const double total = sum(seen);
      const double prior_pairs = prior_random_pairs * prior_random_pairs / (prior_random_pairs + total);
      // A level that the sample never shows is taken to be about as rare as a value that one record has.
      const double unseen = std::min(0.5, total / (records_ + 1));
      for (const Level level : all_levels) {
        const double prior = prior_of(fields_[f].kind).u[level];
        const double assumed = std::max(prior * prior_pairs, std::min(prior * prior_random_pairs, unseen));
        weights_.fields[f].levels[level].u = static_cast<float>((seen[level] + assumed) / (total + prior_pairs));
      }
    }
  }

  // Left free, the estimate drifts from duplicates to whatever else is alike and more numerous: neighbours, namesakes,
  // a family of products. So duplicates are held to agree, above all in their name, and most if it is one field.
  double bounded_m(size_t f, Level level, double m) const {
    const double prior = prior_of(fields_[f].kind).m[level];
    const double in_names = std::max(prior_of(Kind::name).m[level], 0.01) * (is_whole_name(fields_, f) ? 1 : 2);
    const double most = agrees(level) ? 1 : fields_[f].names ? in_names : 3 * prior;
    return std::min(std::max(m, prior / 10), most);
  }

  double usual_discount(size_t f) const {
    const size_t count = std::min<size_t>(survey_.sharing[f].size(), 1000);
    double total = discounts_[static_cast<size_t>(8 / bits_per_rarity)];
    for (size_t i = 0; i < count; ++i) total += discounts_[survey_.sharing[f][i][f].rarity];
    return total / static_cast<double>(count + 1);
  }

  void learn_m(std::span<const float> matches) {
    parallel_for(threads_, fields_.size(), [&](size_t f, size_t /*worker*/) {
      PerLevel<double> seen{};
      PerLevel<double> discounts{};
      for (size_t i = 0; i < matches.size(); ++i) {
        const auto [level, rarity] = survey_.likely[i][f];
        if (level == Level::missing) continue;
        seen[level] += matches[i];
        discounts[level] += matches[i] * discounts_[rarity];
      }
      const double usual = usual_discount(f);
      PerLevel<LevelWeight>& levels = weights_.fields[f].levels;
      for (const Level level : all_levels) {
        const double assumed = prior_of(fields_[f].kind).m[level] * prior_matches;
        if (assumed == 0) continue;
        auto& [m, u, base] = levels[level];
        m = static_cast<float>(bounded_m(f, level, (seen[level] + assumed) / (sum(seen) + prior_matches)));
        if (is_equality(level)) {
          base = log2_of(m);
        } else if (differs(level)) {
          base = std::min(log2_of(m / u), 0.0F);
        } else {
          // Rarity moves the weight up and down around m / u.
          constexpr double usual_pairs = 5;
          base = log2_of(m / u * (discounts[level] + usual_pairs * usual) / (seen[level] + usual_pairs));
        }
      }
      levels[Level::faint].base = std::max(levels[Level::faint].base, levels[Level::different].base);
    });
  }

  const RuleFields& fields_;
  const Survey& survey_;
  size_t threads_;
  double records_;
  std::array<double, UINT8_MAX + 1> discounts_{};  // by rarity: the inverse of what it adds to the odds of a near level
  Weights weights_;
};

}  // namespace

Estimate estimate(const RuleFields& fields, const Survey& survey, size_t threads) {
  return Estimator(fields, survey, threads).run();
}

}  // namespace er::fuzzy
