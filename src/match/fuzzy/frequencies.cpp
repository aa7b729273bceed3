#include "match/fuzzy/frequencies.h"

#include <algorithm>
#include <bit>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <cmath>

#include "base/parallel.h"
#include "match/fuzzy/priors.h"
#include "match/fuzzy/runs.h"

namespace er::fuzzy {
namespace {

constexpr size_t most_terms = 8192;
constexpr double word_prior = 3e-3;
constexpr double code_prior = 1e-4;

Rarity rarity_of(double chance) {
  return static_cast<Rarity>(std::clamp(std::round(-std::log2(chance) / bits_per_rarity), 1.0, double{UINT8_MAX}));
}

// Where a term was seen in the sample.
struct Occurrence {
  uint32_t term;
  uint32_t record;

  auto operator<=>(const Occurrence&) const = default;
};

class TermCounter {
 public:
  // `sampled` of the sample's records have a value in the field.
  TermCounter(std::span<const Record* const> sample, size_t width, size_t field, size_t sampled, size_t records)
      : sample_(sample),
        width_(width),
        field_(field),
        scale_(sample.empty() ? 1 : std::max(static_cast<double>(records) / static_cast<double>(sample.size()), 1.0)),
        records_(static_cast<double>(sampled) * scale_) {}

  // `prior` is the chance of agreeing by accident.
  TermTable count(std::vector<Occurrence>& occurrences, double prior) const {
    boost::sort::spreadsort::integer_sort(occurrences.begin(), occurrences.end(), [](Occurrence o, unsigned shift) {
      return (uint64_t{o.term} << 32 | o.record) >> shift;
    });
    occurrences.erase(std::unique(occurrences.begin(), occurrences.end()), occurrences.end());
    std::vector<std::span<const Occurrence>> terms;
    each_run(std::span<const Occurrence>(occurrences), &Occurrence::term, [&](auto run) { terms.push_back(run); });
    size_t least_listed = 3;
    if (terms.size() > most_terms) {
      std::vector<size_t> counts(terms.size());
      std::ranges::transform(terms, counts.begin(), [](const auto& term) { return term.size(); });
      std::ranges::nth_element(counts, counts.begin() + most_terms, std::greater());
      least_listed = std::max(least_listed, counts[most_terms] + 1);
    }
    const auto is_listed = [&](std::span<const Occurrence> term) { return term.size() >= least_listed; };

    // The chance that a third record has what two share. It is never nil, however many records lack it.
    const auto rarity = [&](double others) {
      const double unseen = std::max(prior * prior_records, 0.25 * records_ / (records_ + prior_records));
      return rarity_of((others + unseen) / (records_ + prior_records));
    };
    TermTable table;
    table.slots.assign(std::bit_ceil(2 * static_cast<size_t>(std::ranges::count_if(terms, is_listed)) + 1), 0);
    double weight = 1;
    double others = 0;
    for (const auto& term : terms) {
      const auto count = static_cast<double>(term.size());
      if (is_listed(term)) {
        size_t at = term[0].term & (table.slots.size() - 1);
        while (table.slots[at] != 0) at = (at + 1) & (table.slots.size() - 1);
        table.slots[at] = (term[0].term & ~uint32_t{UINT8_MAX}) | rarity(others_with(term));
      }
      // A sample leaves unlisted terms that other records do have. Good and Turing's estimate says how many.
      if (term.size() < least_listed) weight += count;
      if (term.size() <= least_listed) others += count * (count - 1) * (scale_ - 1);
      if (term.size() < least_listed) others += count * std::max(count - 2, 0.0);
    }
    table.unlisted = rarity(others / weight);
    return table;
  }

 private:
  // A cluster with very many records must not make its own values look common. Its records agree in every field,
  // while those of many clusters vary in at least one.
  double others_with(std::span<const Occurrence> term) const {
    constexpr double records_per_cluster = 24;
    const double others = static_cast<double>(term.size() - 2) * scale_;
    if (others <= records_per_cluster || term.size() < 8) return others;
    double least_alike = INFINITY;
    for (size_t other = 0; other < width_ && least_alike > 0; ++other) {
      double compared = 0;
      double alike = 0;
      for (size_t i = 1; i < std::min<size_t>(term.size(), 64) && other != field_; ++i) {
        const Record& a = *sample_[term[i].record];
        const Record& b = *sample_[term[(i + term.size() / 2) % term.size()].record];
        compared += a.has(other) && b.has(other) ? 1 : 0;
        alike += a.has(other) && b.has(other) && a.hash(other) == b.hash(other) ? 1 : 0;
      }
      if (compared > 0) least_alike = std::min(least_alike, alike / compared);
    }
    return least_alike < 0.1 || least_alike > 1 ? others : std::min(others, records_per_cluster / least_alike);
  }

  std::span<const Record* const> sample_;
  size_t width_;
  size_t field_;
  double scale_;    // records for each one sampled
  double records_;  // that have a value in the field
};

Rarity raised(Rarity rarity, int bonus) { return static_cast<Rarity>(std::min(rarity + bonus, int{UINT8_MAX})); }

// Extra rarity for a name of many rare words, which is rarer than a count of the records can show.
int title_bonus(const FieldValue& value, Rarity rarity) {
  constexpr auto most = static_cast<int>(4 / bits_per_rarity);
  int of_words = 0;
  for (const Word& word : value.words) of_words += word.rarity;
  return std::clamp((of_words - rarity) / 6, 0, most);
}

// A common code is a measure or a standard, such as 1080p, and names nothing.
void mark_rarest_code(const TermTable& codes, const FieldValue& value, int bonus, Record& record) {
  constexpr auto least = static_cast<Rarity>(8 / bits_per_rarity);
  std::pair<Rarity, size_t> best{std::min(least, codes.unlisted), 0};
  const Word* first = nullptr;
  value.each_code([&](std::string_view text, const Word& word) {
    const std::pair rank(codes[term_hash(text)], text.size());
    if (rank < best) return;
    best = rank;
    first = &word;
  });
  if (first != nullptr) record.set_code_rarity(*first, raised(best.first, bonus));
}

}  // namespace

Frequencies count_frequencies(const RuleFields& fields, std::span<const Record* const> sample, size_t records,
                              size_t threads) {
  Frequencies frequencies(fields.size());
  parallel_for(threads, fields.size(), [&](size_t field, size_t /*worker*/) {
    std::vector<Occurrence> values;
    std::vector<Occurrence> words;
    std::vector<Occurrence> codes;
    for (uint32_t i = 0; i < sample.size() && fields[field].compared; ++i) {
      if (!sample[i]->has(field)) continue;
      values.push_back({sample[i]->hash(field), i});
      const FieldValue value = (*sample[i])[field];
      value.each_word([&](std::string_view text, const Word&) { words.push_back({term_hash(text), i}); });
      if (fields[field].kind != Kind::text) continue;
      value.each_code([&](std::string_view text, const Word&) { codes.push_back({term_hash(text), i}); });
    }
    const TermCounter counter(sample, fields.size(), field, values.size(), records);
    FieldFrequencies& own = frequencies[field];
    own.values = counter.count(values, prior_of(fields[field].kind).u[Level::exact]);
    own.words = counter.count(words, word_prior);
    if (fields[field].kind == Kind::text) own.codes = counter.count(codes, code_prior);
  });
  return frequencies;
}

void set_rarities(const RuleFields& fields, const Frequencies& frequencies, Record& record) {
  for (size_t field = 0; field < frequencies.size(); ++field) {
    const FieldValue value = record[field];
    if (value.text.empty()) continue;
    const FieldFrequencies& own = frequencies[field];
    const Rarity rarity = own.values[value.hash];
    value.each_word([&](std::string_view text, const Word& word) {
      record.set_rarity(word, own.words[value.words.size() == 1 ? value.hash : term_hash(text)]);
    });
    // A rule of one field trusts its rare values more as it is.
    const bool is_title = value.words.size() > 1 && is_whole_name(fields, field) && compared_count(fields) > 1;
    const int bonus = is_title ? title_bonus(value, rarity) : 0;
    record.set_rarity(field, raised(rarity, bonus));
    if (fields[field].kind == Kind::text) mark_rarest_code(own.codes, value, bonus, record);
  }
}

}  // namespace er::fuzzy
