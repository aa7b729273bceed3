// The techniques most_frequent and most_frequent_nonblank.
#include <algorithm>
#include <boost/sort/spreadsort/integer_sort.hpp>

#include "base/hash.h"
#include "base/prefetch.h"
#include "survive/step.h"

namespace er::survive {
namespace {

class Frequency final : public Step {
 public:
  Frequency(Subject subject, bool counts_missing)
      : subject_(subject), order_(subject_.column()), counts_missing_(counts_missing) {}

  size_t narrow(const Group& group, Candidates candidates) override {
    if (votes_.size() < candidates.size()) votes_.resize(candidates.size());
    if (counts_.size() < group.records.size()) counts_.resize(group.records.size());
    size_t present = 0;
    for (const uint32_t record : candidates) {
      check_interrupts();
      counts_[record] = 0;
      const pg::RowView row = group.records[record];
      if (subject_.is_in(row)) votes_[present++] = {order_.key(subject_.of(row)), record};
    }
    if (present == 2 && candidates.size() == 2) return 2;  // equal or not, they tie
    const std::span votes(votes_.data(), present);
    const uint32_t most = present <= few ? count_by_pairs(votes) : count_many(votes);
    const size_t missing = counts_missing_ ? candidates.size() - present : 0;
    return keep_if(candidates, [&](uint32_t record) {
      return (counts_[record] == 0 ? missing : counts_[record]) == std::max<size_t>(most, missing);
    });
  }

 private:
  static constexpr size_t few = 12;
  static constexpr size_t ahead = 16;

  struct Vote {
    Datum key;
    uint32_t record;
    uint32_t hash = 0;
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

  // Sorting the values themselves would wait for memory at each comparison, so their hashes go first.
  uint32_t count_many(std::span<Vote> votes) {
    using Form = pg::ValueOrder::Form;
    if (order_.form() == Form::other) return count_by_sorting(votes);
    for (Vote& vote : votes) {
      const uint64_t hash = order_.form() == Form::integer ? order_.integer(vote.key) * 0x9e3779b97f4a7c15
                                                           : hash64(order_.bytes(vote.key));
      vote.hash = static_cast<uint32_t>(hash >> 32);
    }
    boost::sort::spreadsort::integer_sort(
        votes.begin(), votes.end(), [](const Vote& vote, unsigned shift) { return vote.hash >> shift; },
        [](const Vote& a, const Vote& b) { return a.hash < b.hash; });

    uint32_t most = 0;
    for (size_t run = 1; !votes.empty(); votes = votes.subspan(run), run = 1) {
      bool is_one_value = true;
      for (; run < votes.size() && votes[run].hash == votes[0].hash; ++run) {
        check_interrupts();
        if (run + ahead < votes.size()) prefetch_memory(DatumGetPointer(votes[run + ahead].key));
        is_one_value = is_one_value && order_.equal(votes[0].key, votes[run].key);
      }
      if (run + ahead < votes.size()) prefetch_memory(DatumGetPointer(votes[run + ahead].key));
      most = std::max(most, is_one_value ? tally(votes.first(run)) : count_by_sorting(votes.first(run)));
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
  pg::ValueOrder order_;
  bool counts_missing_;
  std::vector<Vote> votes_;
  std::vector<uint32_t> counts_;  // for each record of the group; 0 if its value is missing
};

}  // namespace

std::unique_ptr<Step> by_frequency(const Subject& subject, bool counts_missing) {
  return std::make_unique<Frequency>(subject, counts_missing);
}

}  // namespace er::survive
