// The techniques most_frequent and most_frequent_nonblank.
#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "base/bytes.h"
#include "base/hash.h"
#include "survive/group_sorter.h"
#include "survive/narrowing.h"

namespace er::survive {
namespace {

using Form = pg::ValueOrder::Form;

constexpr size_t few = 12;

// For each record of the group, how many candidates have its value. It is 0 if the value is missing.
using VoteCounts = boost::container::small_vector<uint32_t, 4 * few>;

class Frequency final : public Narrowing {
 public:
  Frequency(Subject subject, bool counts_missing)
      : subject_(subject), order_(subject_.column()), counts_missing_(counts_missing) {}

  size_t narrow(Group& group, Candidates candidates) override {
    // Two values always tie: each has two votes if they are equal, and one if not.
    if (candidates.size() == 2 && subject_.is_in(group[candidates[0]]) && subject_.is_in(group[candidates[1]]))
      return 2;
    VoteCounts counts(group.size());
    group.is_spilled() ? count_spilled(group, candidates, counts) : count_held(group, candidates, counts);
    uint32_t missing = 0;
    uint32_t most = 0;
    for (const uint32_t record : candidates) {
      missing += counts_missing_ && counts[record] == 0 ? 1 : 0;
      most = std::max({most, missing, counts[record]});
    }
    size_t kept = 0;
    for (const uint32_t record : candidates) {
      candidates[kept] = record;
      kept += (counts[record] == 0 ? missing : counts[record]) == most ? 1 : 0;
    }
    return kept;
  }

 private:
  struct Vote {
    Datum key;
    uint32_t record;
  };

  void count_held(Group& group, Candidates candidates, VoteCounts& counts) const {
    boost::container::small_vector<Vote, 4 * few> all(candidates.size(), boost::container::default_init);
    size_t present = 0;
    group.for_each(candidates, [&](uint32_t record, pg::RowView row) {
      if (subject_.is_in(row)) all[present++] = {order_.key(subject_.of(row)), record};
    });
    std::span votes(all.data(), present);
    const bool sorts = votes.size() > few;
    if (sorts && order_.form() != Form::other) return count_by_hashing(votes, counts);
    if (sorts) {
      // A merge sort stays in bounds even if a user's type is not consistent about its order.
      std::stable_sort(votes.begin(), votes.end(), [&](const Vote& a, const Vote& b) {
        check_interrupts();
        return order_.gather(a.key, b.key) < 0;
      });
    }
    // Each round moves the votes that equal the first to the front. Sorted ones are there already.
    for (uint32_t equal = 1; !votes.empty(); votes = votes.subspan(equal), equal = 1) {
      for (size_t i = 1; i < votes.size() && (!sorts || i == equal); ++i) {
        if (order_.equal(votes[0].key, votes[i].key)) std::swap(votes[equal++], votes[i]);
      }
      for (const Vote& vote : votes.first(equal)) counts[vote.record] = equal;
    }
  }

  void count_by_hashing(std::span<const Vote> votes, VoteCounts& counts) const {
    const auto hash = [&](Datum key) -> size_t {
      check_interrupts();
      return order_.form() == Form::integer ? order_.integer(key) : hash64(order_.bytes(key));
    };
    const auto equal = [&](Datum a, Datum b) { return order_.equal(a, b); };
    boost::unordered_flat_map<Datum, uint32_t, decltype(hash), decltype(equal)> tally(votes.size(), hash, equal);
    for (const Vote& vote : votes) ++tally[vote.key];
    for (const Vote& vote : votes) counts[vote.record] = tally[vote.key];
  }

  void count_spilled(Group& group, Candidates candidates, VoteCounts& counts) const {
    const KeyColumn key(subject_.column(), subject_.position());
    const auto sorter =
        (order_.form() == Form::other ? sort_by_operators : sort_by_bytes)({&key, 1}, group.workspace());
    group.for_each(candidates, [&](uint32_t record, pg::RowView row) {
      if (subject_.is_in(row)) sorter->add(bytes_of(record), row);
    });
    std::vector<uint32_t> equal;
    sorter->read([&](std::string_view record) { equal.push_back(ByteReader(record).take<uint32_t>()); },
                 [&] {
                   for (const uint32_t record : equal) counts[record] = static_cast<uint32_t>(equal.size());
                   equal.clear();
                 });
  }

  Subject subject_;
  pg::ValueOrder order_;
  bool counts_missing_;
};

}  // namespace

std::unique_ptr<Narrowing> by_frequency(const Subject& subject, bool counts_missing) {
  return std::make_unique<Frequency>(subject, counts_missing);
}

}  // namespace er::survive
