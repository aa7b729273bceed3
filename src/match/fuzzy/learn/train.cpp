#include "match/fuzzy/learn/train.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "match/fuzzy/learn/block_choice.h"
#include "match/fuzzy/learn/estimate.h"
#include "match/fuzzy/learn/survey.h"
#include "match/fuzzy/runs.h"

namespace er::fuzzy {
namespace {

// The probability, from even odds up, near which the fewest pairs lie: the valley between duplicates and the rest.
double emptiest_threshold(std::span<const float> chances) {
  constexpr std::array thresholds{0.8, 0.7, 0.9, 0.6, 0.5};  // the first is taken where the data does not say
  std::array<double, thresholds.size()> crowds{};
  for (const float chance : chances) {
    if (chance < 0.05 || chance > 0.995) continue;
    for (size_t i = 0; i < thresholds.size(); ++i) {
      crowds[i] += std::max(1 - std::abs(bits_of(chance) - bits_of(thresholds[i])) / 2, 0.0F);
    }
  }
  // A threshold is ruled out if it would reject over 15% of the pairs that are more likely matches than not.
  const auto count_from = [&](double least) {
    return static_cast<double>(std::ranges::count_if(chances, [&](float c) { return c >= least; }));
  };
  for (size_t i = 0; i < thresholds.size(); ++i) {
    if (count_from(thresholds[i]) < 0.85 * count_from(0.5)) crowds[i] = INFINITY;
  }
  // Counts that are within their own noise of the least are as good as it.
  const double least = std::ranges::min(crowds);
  const auto is_low = [&](double crowd) { return crowd <= least + std::sqrt(2 * least + 1); };
  return thresholds[std::ranges::find_if(crowds, is_low) - crowds.begin()];
}

// The greatest content of a record in the sample, which is bounded in records and in bytes.
uint64_t sample_limit(RecordSpool& records) {
  constexpr uint64_t most_records = 65'536;
  constexpr uint64_t most_bytes = uint64_t{16} << 20;
  const auto limit = [](uint64_t all, uint64_t most) { return all <= most ? UINT64_MAX : UINT64_MAX / all * most; };
  return std::min(limit(records.size(), most_records), limit(records.bytes(), most_bytes));
}

// A record is named by its first run of names, or else by its first text. But a list of names after a leading text,
// such as the authors after a title, only describes it.
void mark_naming_fields(RuleFields& fields, std::span<const Record* const> sample) {
  constexpr double words_in_a_list = 3.5;
  const auto is_list = [&](size_t f) {
    double excess = 0;
    for (const Record* record : sample) {
      if (record->has(f)) excess += static_cast<double>((*record)[f].words.size()) - words_in_a_list;
    }
    return excess > 0;
  };
  size_t f = std::ranges::find(fields, Kind::name, &RuleField::kind) - fields.begin();
  for (; f < fields.size() && fields[f].kind == Kind::name; ++f) {
    fields[f].names = !(fields[0].kind == Kind::text && is_list(f));
  }
  const auto first_text = std::ranges::find(fields, Kind::text, &RuleField::kind);
  if (std::ranges::none_of(fields, &RuleField::names) && first_text != fields.end()) first_text->names = true;
}

RecordSample sample_of(RecordSpool& records, size_t threads) {
  const uint64_t limit = sample_limit(records);
  return {records, threads, [&](const Record& record) { return record.content() <= limit; }};
}

constexpr size_t most_copies = 3;

bool has_many_copies(std::span<const Record* const> sample) {
  size_t surplus = 0;
  each_run(sample, &Record::content,
           [&](auto copies) { surplus += copies.size() - std::min(copies.size(), most_copies); });
  return 10 * surplus > sample.size();
}

// `crowding` is how many times as large a block may be in all the data as in `records`.
Model learn(const Settings& settings, RecordSpool& records, const RecordSample& sample, double crowding,
            size_t threads) {
  Model model;
  model.fields = settings.fields;
  model.records = model.telling_records = records.size();
  mark_naming_fields(model.fields, sample.records());
  model.frequencies = count_frequencies(model.fields, sample.records(), records.size(), threads);
  const auto weigh_terms = [&](Record& record) { set_rarities(model.fields, model.frequencies, record); };
  records.update(weigh_terms);
  parallel_each(threads, sample.records().size(), [&](size_t i) { weigh_terms(*sample.records()[i]); });

  const std::vector<BlockRule> rules = candidate_rules(model.fields, settings.blocks, sample.records(), records.size());
  const Survey survey(model.fields, rules, records, sample.records(), threads);
  auto [weights, chances] = estimate(model.fields, survey, threads);
  model.weights = std::move(weights);
  model.max_block = settings.max_block.value_or(choose_max_block(survey, chances, crowding));
  model.blocks = settings.blocks.empty() ? choose_rules(rules, survey, chances, model.max_block) : settings.blocks;
  model.valley = compared_count(model.fields) == 1 ? 0.5 : emptiest_threshold(chances);
  model.set_thresholds(settings);
  return model;
}

}  // namespace

Model train(const Settings& settings, RecordSpool& records, size_t threads) {
  if (const RecordSample sample = sample_of(records, threads); !has_many_copies(sample.records())) {
    return learn(settings, records, sample, 1, threads);
  }
  // Where a source repeats its customer with every order, the copies would hide how duplicates differ.
  RecordSpool thinned(records.workspace(), settings.fields);
  uint32_t most_seen = 0;
  {
    boost::unordered_flat_map<uint64_t, uint32_t> seen;
    thinned.add_from(records, [&](const Record& record) {
      const uint32_t count = ++seen[record.content()];
      most_seen = std::max(most_seen, count);
      return count <= most_copies;
    });
  }
  Model model =
      learn(settings, thinned, sample_of(thinned, threads), static_cast<double>(most_seen) / most_copies, threads);
  model.records = records.size();
  records.update([&](Record& record) { set_rarities(model.fields, model.frequencies, record); });
  return model;
}

}  // namespace er::fuzzy
