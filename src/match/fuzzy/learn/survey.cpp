#include "match/fuzzy/learn/survey.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstring>

#include "base/prefetch.h"

namespace er::fuzzy {
namespace {

constexpr size_t most_anchors = 4000;
constexpr size_t most_mates = 24;  // of one anchor
constexpr size_t most_random_pairs = 40'000;

// Counts the records in the anchors' blocks, and keeps a few of each.
class Census {
 public:
  struct CountedBlock {  // NOLINT(bugprone-exception-escape): moving a small_vector of numbers allocates nothing
    uint32_t seen = 0;
    uint8_t thinning = 0;
    uint64_t last_place = UINT64_MAX;
    boost::container::small_vector<uint64_t, 3>
        places;  // the lowest values of content ^ mix(key), which pick a few members at random

    double size() const { return std::max(std::ldexp(seen, thinning), 1.0); }
  };

  Census(const RuleFields& fields, std::span<const BlockRule> rules, RecordSpool& spool,
         std::span<const Record* const> anchors, size_t threads)
      : rules_(rules), all_bits_(static_cast<int>(std::bit_width(spool.size()))) {
    Keyer keys_of(fields, rules);
    for (const Record* anchor : anchors) {
      check_interrupts();
      for (const BlockKey key : keys_of(*anchor)) {
        if (numbers_.emplace(key, numbers_.size()).second) filter_[key % filter_.size()] |= filter_bits(key);
      }
    }
    blocks_.resize(numbers_.size());
    std::vector<Unshared<std::vector<Sighting>>> seen(threads);
    spool.scan(
        [&](std::string_view chunk, size_t worker) {
          Keyer own_keys_of = keys_of;
          each_record(chunk, [&](const Record& record) { look_for(record, own_keys_of(record), seen[worker]); });
        },
        [&] {
          for (std::vector<Sighting>& sightings : seen) {
            for (size_t i = 0; i < sightings.size(); ++i) {
              prefetch_memory(&blocks_[sightings[std::min(i + 8, sightings.size() - 1)].block]);
              count(sightings[i]);
            }
            sightings.clear();
          }
        });
  }

  double size(BlockKey key) const { return blocks_[numbers_.at(key)].size(); }

  // Visits the content of a block's known members but for the anchor itself, until `visit` returns false.
  template <typename Visit>
  void each_other(BlockKey key, const Record& anchor, Visit visit) const {
    bool met_itself = false;
    for (const uint64_t place : blocks_[numbers_.at(key)].places) {
      const uint64_t member = place ^ mix(key);
      if (member == anchor.content() && !std::exchange(met_itself, true)) continue;
      if (!visit(member)) return;
    }
  }

 private:
  struct Sighting {
    uint64_t place;
    uint32_t block;
    uint8_t thinning;
  };

  static uint64_t filter_bits(BlockKey key) {
    return uint64_t{1} << (key >> 20 & 63) | uint64_t{1} << (key >> 26 & 63);
  }

  // A block of common values is large, so only one of its records in 2^thinning is counted.
  int thinning(const BlockRule& rule, const Record& record) const {
    constexpr int kept_bits = 6;
    int rarity = 0;
    for (const auto [field, cut] : rule) rarity += cut == Cut::whole ? record.rarity(field) : UINT8_MAX;
    return std::max(all_bits_ - kept_bits - rarity / 8, 0);
  }

  void look_for(const Record& record, std::span<const BlockKey> keys, std::vector<Sighting>& sightings) const {
    const int luck = std::countr_zero(mix(record.content()));
    for (const BlockKey key : keys) {
      if ((~filter_[key % filter_.size()] & filter_bits(key)) != 0) continue;
      const int thinned = thinning(rules_[rule_of(key)], record);
      if (thinned > luck) continue;
      if (const auto found = numbers_.find(key); found != numbers_.end()) {
        sightings.push_back({record.content() ^ mix(key), found->second, static_cast<uint8_t>(thinned)});
      }
    }
  }

  void count(const Sighting& sighting) {
    CountedBlock& block = blocks_[sighting.block];
    ++block.seen;
    block.thinning = std::max(block.thinning, sighting.thinning);
    if (sighting.place >= block.last_place) return;
    if (block.places.size() > most_mates) block.places.pop_back();
    block.places.insert(std::ranges::upper_bound(block.places, sighting.place), sighting.place);
    if (block.places.size() > most_mates) block.last_place = block.places.back();
  }

  std::span<const BlockRule> rules_;
  int all_bits_;
  std::array<uint64_t, 1 << 15> filter_{};
  boost::unordered_flat_map<BlockKey, uint32_t> numbers_;
  std::vector<CountedBlock> blocks_;
};

// Comparing two values takes time in the product of their words. Where that is great, only a share of the usual
// number of pairs is looked at.
size_t affordable(size_t pairs, const RuleFields& fields, std::span<const Record* const> sample) {
  constexpr double usual_effort = 2000;
  constexpr double least_share = 0.05;
  sample = sample.first(std::min<size_t>(sample.size(), 1000));
  double effort = 1;
  for (const Record* record : sample) {
    for (size_t f = 0; f < fields.size(); ++f)
      effort += std::pow((*record)[f].words.size(), 2) / static_cast<double>(sample.size());
  }
  return static_cast<size_t>(static_cast<double>(pairs) * std::clamp(usual_effort / effort, least_share, 1.0));
}

// There are fewer anchors where records are large, since the records like each anchor are held in memory.
size_t anchor_count(RecordSpool& spool, size_t sample_size) {
  constexpr uint64_t most_bytes = uint64_t{32} << 20;
  const uint64_t with_room =
      spool.bytes() <= most_bytes ? most_anchors : most_bytes / most_mates * spool.size() / spool.bytes();
  return std::min<uint64_t>({sample_size, most_anchors, with_room});
}

std::vector<Comparisons::Pair> random_pairs(std::span<const Record* const> sample, size_t count) {
  std::vector<Comparisons::Pair> pairs;
  // The sample is in the order of a hash, so records that are far apart in it have nothing in common.
  for (size_t step = sample.size() - 1; step > 0 && step < sample.size(); --step) {
    for (size_t i = 0; i + step < sample.size(); ++i) {
      if (pairs.size() == count) return pairs;
      pairs.emplace_back(sample[i], sample[i + step]);
    }
  }
  return pairs;
}

}  // namespace

RecordSample::RecordSample(RecordSpool& spool, size_t threads, FunctionRef<bool(const Record&)> wanted)
    : bytes_(threads) {
  spool.scan([&](std::string_view chunk, size_t worker) {
    each_record(chunk, [&](const Record& record) {
      if (wanted(record)) bytes_[worker] += record.bytes();
    });
  });
  std::vector<std::pair<uint64_t, Record*>> sorted;
  for (std::string& bytes : bytes_) {
    each_record(bytes, [&](Record& record) { sorted.emplace_back(record.content(), &record); });
  }
  std::ranges::sort(sorted);
  for (const auto& [content, record] : sorted) {
    contents_.push_back(content);
    records_.push_back(record);
  }
}

const Record& RecordSample::find(uint64_t content) const {
  return *records_[std::ranges::lower_bound(contents_, content) - contents_.begin()];
}

Comparisons::Comparisons(const RuleFields& fields, std::span<const Pair> pairs, size_t threads)
    : width_(fields.size()), agreements_(pairs.size() * width_) {
  parallel_each(threads, pairs.size(),
                [&](size_t i) { compare(fields, *pairs[i].first, *pairs[i].second, &agreements_[i * width_]); });
}

void Comparisons::keep_if(FunctionRef<bool(size_t)> is_kept) {
  size_t kept = 0;
  for (size_t pair = 0; pair < size(); ++pair) {
    if (is_kept(pair)) std::memmove(&agreements_[kept++ * width_], (*this)[pair], width_ * sizeof(Agreement));
  }
  agreements_.resize(kept * width_);
}

Survey::Survey(const RuleFields& fields, std::span<const BlockRule> rules, RecordSpool& spool,
               std::span<const Record* const> sample, size_t threads)
    : records(spool.size()),
      random(fields, random_pairs(sample, affordable(most_random_pairs, fields, sample)), threads) {
  const std::span<const Record* const> anchors =
      sample.first(anchor_count(spool, std::min(sample.size(), affordable(most_anchors, fields, sample))));
  const auto census = std::make_unique<const Census>(fields, rules, spool, anchors, threads);

  using Wanted = std::vector<std::pair<uint32_t, uint64_t>>;  // an anchor and another record's content
  Keyer keys_of(fields, rules);
  Wanted wanted_mates;
  std::vector<Wanted> wanted_sharing(fields.size());
  boost::unordered_flat_set<uint64_t> contents;
  for (uint32_t anchor = 0; anchor < anchors.size(); ++anchor) {
    check_interrupts();
    std::vector<AnchorBlock>& own = blocks.emplace_back();
    for (const BlockKey key : keys_of(*anchors[anchor])) {
      own.push_back({key, static_cast<float>(census->size(key))});
      const BlockRule& rule = rules[rule_of(key)];
      if (rule.size() > 1 || rule[0].cut != Cut::whole) continue;
      census->each_other(key, *anchors[anchor], [&](uint64_t member) {
        wanted_sharing[rule[0].field].emplace_back(anchor, member);
        contents.insert(member);
        return false;
      });
    }
    std::ranges::stable_sort(own, {}, &AnchorBlock::size);
    const auto first = static_cast<ptrdiff_t>(wanted_mates.size());
    const auto has_room = [&] { return wanted_mates.size() - first < most_mates; };
    for (size_t i = 0; i < own.size() && has_room(); ++i) {
      census->each_other(own[i].key, *anchors[anchor], [&](uint64_t member) {
        if (std::find(wanted_mates.begin() + first, wanted_mates.end(), std::pair(anchor, member)) ==
            wanted_mates.end()) {
          wanted_mates.emplace_back(anchor, member);
          contents.insert(member);
        }
        return has_room();
      });
    }
  }

  const RecordSample found(spool, threads, [&](const Record& record) { return contents.contains(record.content()); });
  const auto pairs_of = [&](const Wanted& wanted) {
    std::vector<Comparisons::Pair> pairs(wanted.size());
    parallel_each(threads, pairs.size(), [&](size_t i) {
      pairs[i] = {anchors[wanted[i].first], &found.find(wanted[i].second)};
    });
    return pairs;
  };
  for (const Wanted& wanted : wanted_sharing) sharing.emplace_back(fields, pairs_of(wanted), threads);
  std::vector<Comparisons::Pair> pairs = pairs_of(wanted_mates);
  likely = Comparisons(fields, pairs, threads);

  // Pairs that agree in nothing but what brought them together teach nothing.
  const size_t least_alike = compared_count(fields) > 3 ? 2 : 1;
  size_t kept = 0;
  likely.keep_if([&](size_t i) {
    const auto is_alike = [](Agreement agreement) { return agreement.level <= Level::distant; };
    const auto is_compared = [](Agreement agreement) { return agreement.level != Level::missing; };
    const std::span<const Agreement> agreements(likely[i], fields.size());
    const size_t alike = std::ranges::count_if(agreements, is_alike);
    if (alike < std::min<size_t>(least_alike, std::ranges::count_if(agreements, is_compared))) return false;
    mates.push_back({wanted_mates[i].first, {}});
    pairs[kept++] = pairs[i];
    return true;
  });
  for (size_t i = 0; i < mates.size(); ++i) {
    check_interrupts();
    Mate& mate = mates[i];
    mate.shared.fill(not_shared);
    const std::span<const BlockKey> keys = keys_of(*pairs[i].second);
    for (const auto [key, size] : blocks[mate.anchor]) {
      uint8_t& least = mate.shared[rule_of(key)];
      if (least == not_shared && std::ranges::find(keys, key) != keys.end()) least = size_class(size);
    }
  }
}

}  // namespace er::fuzzy
