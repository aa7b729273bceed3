#include "pg/coming_groups.h"

#include "base/prefetch.h"

extern "C" {
#include <executor/executor.h>
#include <executor/nodeAgg.h>
}

namespace er::pg {
namespace {

const AggStatePerGroupData* states_in([[maybe_unused]] TupleHashTable table, TupleHashEntry entry) {
#if PG_VERSION_NUM >= 180000
  return static_cast<AggStatePerGroup>(TupleHashEntryGetAdditional(table, entry));
#else
  return static_cast<AggStatePerGroup>(entry->additional);
#endif
}

}  // namespace

ComingStates prefetch_coming_groups(FunctionCallInfo call) {
  if (call->context == nullptr || !IsA(call->context, AggState)) return {};
  const auto* node = reinterpret_cast<AggState*>(call->context);
  if (node->aggstrategy != AGG_HASHED || node->curperagg == nullptr) return {};
  const AggStatePerHashData& set = node->perhash[node->current_set];
  const tuplehash_hash* slots = set.hashtable->hashtab;

  // The server goes down through the slots. Each step below reads what the step before fetched a few groups earlier.
  constexpr uint32 span = 24;
  std::array<TupleHashEntry, span> coming{};
  size_t count = 0;
  for (uint32 i = 0; i < span; ++i) {
    TupleHashEntry entry = &slots->data[(set.hashiter.cur - i) & slots->sizemask];
    coming.at(count) = entry;
    count += entry->status == tuplehash_SH_IN_USE ? 1 : 0;
  }
  const auto state_of = [&](size_t group) -> const char* {
    if (group >= count) return nullptr;
    const AggStatePerGroupData& state = states_in(set.hashtable, coming.at(group))[node->curperagg->transno];
    return state.transValueIsNull ? nullptr : DatumGetPointer(state.transValue);
  };
  ComingStates states{};
  for (size_t group = 0; group < states.size(); ++group) states.at(group) = state_of(group);
  prefetch_memory(state_of(states.size()));
  if (const size_t far = states.size() + 2; far < count) {
    prefetch_memory(coming.at(far)->firstTuple);
    prefetch_memory(states_in(set.hashtable, coming.at(far)) + node->curperagg->transno);
  }
  return states;
}

}  // namespace er::pg
