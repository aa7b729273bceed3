// er.most_frequent and er.most_frequent_nonblank. Values are counted by their bytes; those that differ in their bytes
// and are still equal are added up at the end.

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/hash.h"
#include "base/interrupt.h"
#include "toolbox/survivorship/aggregate.h"

namespace er::toolbox {
namespace {

struct Tally {
  Datum value;
  int64_t count;
  Tally* next;
};

struct ImageHash {
  using is_avalanching = void;
  size_t operator()(std::string_view image) const { return hash64(image); }
};

using TallyIndex = boost::unordered_flat_map<std::string_view, Tally*, ImageHash, std::equal_to<>,
                                             ServerAllocator<std::pair<const std::string_view, Tally*>>>;

struct Poll {
  const AggregateInput* values;
  int64_t nulls = 0;
  Tally* first = nullptr;
  TallyIndex* index = nullptr;  // most groups are too small to need one

  void add(Datum value, int64_t count, MemoryContext memory) {
    if (Tally* known = find(values->image(value), memory)) {
      known->count += count;
      return;
    }
    first = make_state<Tally>(memory, values->copy(value, memory), count, first);
    if (index != nullptr) index->emplace(values->image(first->value), first);
  }

  Tally* find(std::string_view image, MemoryContext memory) {
    constexpr size_t few = 8;
    if (index != nullptr) {
      const auto found = index->find(image);
      return found == index->end() ? nullptr : found->second;
    }
    size_t seen = 0;
    for (Tally* tally = first; tally != nullptr; tally = tally->next, ++seen) {
      if (values->image(tally->value) == image) return tally;
    }
    if (seen >= few) {
      index = make_state<TallyIndex>(memory, TallyIndex::allocator_type(memory));
      each([&](Tally& tally) { index->emplace(values->image(tally.value), &tally); });
    }
    return nullptr;
  }

  template <typename Visit>
  void each(Visit visit) const {
    for (Tally* tally = first; tally != nullptr; tally = tally->next) {
      check_interrupts();
      visit(*tally);
    }
  }
};

// The value with the most votes; of several, the smallest.
struct Winner {
  const AggregateInput& values;
  Datum value = 0;
  int64_t count = 0;

  void consider(Datum other, int64_t other_count) {
    if (other_count < count || (other_count == count && !values.precedes(other, value))) return;
    value = other;
    count = other_count;
  }
};

// Adds up the counts of values that are equal but spelled differently. The commonest spelling stands for them all.
void consider_equal_together(std::vector<std::pair<Datum, const Tally*>>& keyed, Winner& winner) {
  const pg::ValueOrder& order = winner.values.order();
  std::ranges::stable_sort(keyed, [&](const auto& a, const auto& b) {
    check_interrupts();
    return order.gather(a.first, b.first) < 0;
  });
  for (size_t start = 0, end = 0; start < keyed.size(); start = end) {
    Winner spelling{winner.values};
    int64_t total = 0;
    do {
      check_interrupts();
      spelling.consider(keyed[end].second->value, keyed[end].second->count);
      total += keyed[end].second->count;
    } while (++end < keyed.size() && order.equal(keyed[start].first, keyed[end].first));
    winner.consider(spelling.value, total);
  }
}

Datum result(FunctionCallInfo fcinfo, bool counts_missing) {
  const auto* poll = state_of<Poll>(fcinfo, 0);
  if (poll == nullptr) PG_RETURN_NULL();
  const AggregateInput& values = *poll->values;
  values.check_type();
  const pg::ValueOrder& order = values.order();
  const bool has_spellings = order.form() == pg::ValueOrder::Form::other || order.is_by_text();
  Winner winner{values};
  Winner blank{values};
  int64_t missing = poll->nulls;
  std::vector<std::pair<Datum, const Tally*>> keyed;
  poll->each([&](const Tally& tally) {
    if (pg::is_missing(values.column(), tally.value)) {
      missing += tally.count;
      blank.consider(tally.value, tally.count);
    } else if (has_spellings) {
      keyed.emplace_back(order.key(tally.value), &tally);
    } else {
      winner.consider(tally.value, tally.count);
    }
  });
  consider_equal_together(keyed, winner);
  if (!counts_missing || missing <= winner.count)
    return value_result(fcinfo, winner.count == 0 ? pg::Value() : winner.value);
  return value_result(fcinfo, poll->nulls > 0 ? pg::Value() : blank.value);
}

Poll& poll_of(FunctionCallInfo fcinfo, const AggregateInput& values, MemoryContext memory) {
  values.check_type();
  auto* poll = state_of<Poll>(fcinfo, 0);
  return poll != nullptr ? *poll : *make_state<Poll>(memory, &values);
}

}  // namespace

ER_FUNCTION(er_frequency_add) {
  MemoryContext memory = aggregate_memory(fcinfo);
  Poll& poll = poll_of(fcinfo, per_call_site<AggregateInput>(fcinfo, fcinfo, 1), memory);
  if (PG_ARGISNULL(1)) {
    ++poll.nulls;
  } else {
    poll.add(poll.values->detoasted(PG_GETARG_DATUM(1)), 1, memory);
  }
  return PointerGetDatum(&poll);
}

ER_FUNCTION(er_frequency_combine) {
  const auto* other = state_of<Poll>(fcinfo, 1);
  if (other == nullptr) return state_result(fcinfo, state_of<Poll>(fcinfo, 0));
  MemoryContext memory = aggregate_memory(fcinfo);
  Poll& poll = poll_of(fcinfo, *other->values, memory);
  poll.nulls += other->nulls;
  other->each([&](const Tally& tally) { poll.add(tally.value, tally.count, memory); });
  return PointerGetDatum(&poll);
}

ER_FUNCTION(er_frequency_serialize) {
  const Poll& poll = *state_of<Poll>(fcinfo, 0);
  std::string out = concat(bytes_of(poll.values->type()), bytes_of(poll.nulls));
  poll.each([&](const Tally& tally) {
    poll.values->append(out, tally.value);
    out += bytes_of(tally.count);
    if (out.size() + VARHDRSZ <= MaxAllocSize) return;
    throw Error(sqlstate::program_limit_exceeded, "the distinct values of one group take over 1 GB",
                "SET max_parallel_workers_per_gather = 0, so that they need not be sent.");
  });
  return pg::make_text(out);
}

ER_FUNCTION(er_frequency_deserialize) {
  ByteReader reader(pg::view_of(PG_GETARG_DATUM(0)));
  const auto& values = per_call_site<AggregateInput>(fcinfo, reader.take<ArgumentType>());
  auto* poll = make_state<Poll>(CurrentMemoryContext, &values, reader.take<int64_t>());
  while (!reader.rest().empty()) {
    check_interrupts();
    const Datum value = values.take(reader).value_or(0);
    poll->first = make_state<Tally>(CurrentMemoryContext, value, reader.take<int64_t>(), poll->first);
  }
  return PointerGetDatum(poll);
}

ER_FUNCTION(er_most_frequent_result) { return result(fcinfo, true); }
ER_FUNCTION(er_most_frequent_nonblank_result) { return result(fcinfo, false); }

}  // namespace er::toolbox
