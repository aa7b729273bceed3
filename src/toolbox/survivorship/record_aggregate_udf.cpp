// er.survive: collects a group's records, and applies the rules at its end.
#include <map>
#include <vector>

#include "base/prefetch.h"
#include "pg/settings.h"
#include "survive/survivor.h"
#include "toolbox/survivorship/aggregate.h"

extern "C" {
#include <funcapi.h>
#include <utils/tuplestore.h>
#include <utils/typcache.h>
}

namespace er::toolbox {
namespace {

using RowType = std::pair<Oid, int32>;  // with its type modifier

RowType type_of(HeapTupleHeader record) { return {HeapTupleHeaderGetTypeId(record), HeapTupleHeaderGetTypMod(record)}; }

class CallSite;

// What all records of a group have in common.
struct GroupRules {
  bool fits(RowType other_type, std::string_view other_text) const { return type == other_type && text == other_text; }

  CallSite* site;
  RowType type;
  std::string_view text;
};

struct RowSurvivor {
  RowSurvivor(TupleDesc descriptor, std::string_view text)
      : descriptor(descriptor),
        columns(pg::columns_of(descriptor)),
        survivor(text, columns, std::vector<bool>(columns.size(), true)) {}

  TupleDesc descriptor;
  pg::Columns columns;
  survive::Survivor survivor;
};

// A group's records form a linked list, whose last link is the aggregate's state. Each record follows its link in
// memory.
struct ListLink {
  HeapTupleHeader record() { return reinterpret_cast<HeapTupleHeader>(this + 1); }

  ListLink* previous;
  const GroupRules* rules;
  size_t list_bytes;
  Tuplestorestate* later_records;  // in the last link of a group that has spilled
};

// One call of the aggregate in a query. Its rules are nearly always a constant, but each group may have its own.
class CallSite {
 public:
  explicit CallSite(FunctionCallInfo fcinfo)
      : memory_(fcinfo->flinfo->fn_mcxt), type_(pg::call([&] { return get_fn_expr_argtype(fcinfo->flinfo, 1); })) {
    if (!pg::call([&] { return type_is_rowtype(type_); })) {
      throw Error(sqlstate::datatype_mismatch, concat("er.survive takes a row, not ", pg::type_name(type_)),
                  "Pass the table's name or alias, as in er.survive(t, '*: longest').");
    }
    is_domain_ = pg::base_type(type_) != type_;
  }

  ListLink* add(FunctionCallInfo fcinfo, ListLink* last, HeapTupleHeader record, std::string_view text) {
    MemoryContext memory = aggregate_memory(fcinfo);
    watch_.check();
    const GroupRules* rules = last != nullptr ? last->rules : start_group(type_of(record), text, memory);
    if (!rules->fits(type_of(record), text)) {
      throw Error(sqlstate::invalid_parameter_value, "the rows of one group differ in their rules or their type",
                  "Give er.survive the same rules and the same columns for all rows of a group.");
    }
    const size_t size = HeapTupleHeaderGetDatumLength(record);
    if (last != nullptr && last->list_bytes > least_to_spill && spill(fcinfo, *last, record)) return last;
    const size_t list_bytes = (last == nullptr ? 0 : last->list_bytes) + size;
    auto* link = new (allocate(memory, sizeof(ListLink) + size)) ListLink{last, rules, list_bytes, nullptr};
    memcpy(link->record(), record, size);
    return link;
  }

  Datum survive(ListLink& last) {
    watch_.check();
    RowSurvivor& rules = compiled(*last.rules);
    survive::Group group(rules.columns, workspace_, rules.descriptor);
    records_.clear();
    for (ListLink* link = &last; link != nullptr; link = link->previous) {
      prefetch_row(link->previous);  // With hashed grouping, the links lie all over memory.
      records_.push_back(link->record());
    }
    for (auto record = records_.rbegin(); record != records_.rend(); ++record) {
      check_interrupts();
      group.add({reinterpret_cast<const char*>(*record), HeapTupleHeaderGetDatumLength(*record)});
    }
    if (last.later_records != nullptr) read_spilled(last.later_records, rules.descriptor, group);

    pg::Row& row = rules.survivor.assemble(group);
    return pg::call([&] {
      const Datum record = HeapTupleGetDatum(heap_form_tuple(rules.descriptor, row.values(), row.nulls()));
      // Values from several valid records need not make a valid one.
      if (is_domain_) domain_check(record, false, type_, &domain_cache_, memory_);
      return record;
    });
  }

 private:
  static constexpr size_t most_compiled = 64;
  static constexpr size_t least_to_spill = size_t{64} << 10;  // a smaller group is not worth a file

  // Compiles the rules now, so that bad ones fail before the rest of the input is read.
  const GroupRules* start_group(RowType type, std::string_view text, MemoryContext memory) {
    if (usual_ != nullptr && usual_->fits(type, text)) return usual_;
    const pg::AllocateIn scope(usual_ == nullptr ? memory_ : memory);
    const auto* rules = make_state<GroupRules>(CurrentMemoryContext, this, type, pg::view_of(pg::make_text(text)));
    if (usual_ == nullptr) {
      usual_compiled_.emplace(descriptor_of(type), text);
      return usual_ = rules;
    }
    compiled(*rules);
    return rules;
  }

  RowSurvivor& compiled(const GroupRules& rules) {
    if (&rules == usual_) return *usual_compiled_;
    if (compiled_.size() > most_compiled) compiled_.clear();
    return compiled_.try_emplace({rules.type, std::string(rules.text)}, descriptor_of(rules.type), rules.text)
        .first->second;
  }

  TupleDesc descriptor_of(RowType type) {
    TupleDesc& descriptor = descriptors_[type];
    if (descriptor != nullptr) return descriptor;
    const pg::AllocateIn scope(memory_);
    descriptor = pg::call([&] { return lookup_rowtype_tupdesc_copy(type.first, type.second); });
    watch_.add(type.first);
    for (int i = 0; i < descriptor->natts; ++i) watch_.add(TupleDescAttr(descriptor, i)->atttypid);
    return descriptor;
  }

  // Writes the record to the group's file if memory is short. A window has no file: the server would not say when to
  // close it.
  bool spill(FunctionCallInfo fcinfo, ListLink& last, HeapTupleHeader record) const {
    MemoryContext memory = nullptr;
    if (AggCheckCallContext(fcinfo, &memory) != AGG_CONTEXT_AGGREGATE) return false;
    const bool has_room = MemoryContextMemAllocated(memory, false) < workspace_.memory_limit / 2;
    if (last.later_records == nullptr && has_room) return false;
    const pg::AllocateIn scope(memory);
    pg::call([&] {
      if (last.later_records == nullptr) {
        last.later_records = tuplestore_begin_heap(false, false, least_to_spill / 1024);
        const auto close = [](Datum store) {
          tuplestore_end(reinterpret_cast<Tuplestorestate*>(DatumGetPointer(store)));
        };
        AggRegisterCallback(fcinfo, close, PointerGetDatum(last.later_records));
      }
      HeapTupleData tuple{};
      tuple.t_len = HeapTupleHeaderGetDatumLength(record);
      tuple.t_data = record;
      tuplestore_puttuple(last.later_records, &tuple);
    });
    return true;
  }

  static void read_spilled(Tuplestorestate* store, TupleDesc descriptor, survive::Group& group) {
    TupleTableSlot* slot = pg::call([&] {
      tuplestore_rescan(store);
      return MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
    });
    while (pg::call([&] { return tuplestore_gettupleslot(store, true, false, slot); })) {
      check_interrupts();
      HeapTuple tuple = pg::call([&] { return ExecCopySlotHeapTuple(slot); });
      group.add({reinterpret_cast<const char*>(tuple->t_data), tuple->t_len});
      heap_freetuple(tuple);
    }
  }

  MemoryContext memory_;
  Oid type_;
  bool is_domain_ = false;
  void* domain_cache_ = nullptr;
  Workspace workspace_ = pg::make_workspace();
  RowTypeWatch watch_{type_};
  std::vector<HeapTupleHeader> records_;
  std::map<RowType, TupleDesc> descriptors_;
  const GroupRules* usual_ = nullptr;  // those of the first group
  std::optional<RowSurvivor> usual_compiled_;
  std::map<std::pair<RowType, std::string>, RowSurvivor> compiled_;
};

}  // namespace

ER_FUNCTION(er_survive_add) {
  auto& site = per_call_site<CallSite>(fcinfo, fcinfo);
  auto* last = state_of<ListLink>(fcinfo, 0);
  if (PG_ARGISNULL(2)) {
    throw Error(sqlstate::null_value_not_allowed, "the rules of er.survive are NULL", "Give '' for the default rule.");
  }
  if (PG_ARGISNULL(1)) return state_result(fcinfo, last);
  HeapTupleHeader record = pg::call([&] { return PG_GETARG_HEAPTUPLEHEADER(1); });
  return PointerGetDatum(site.add(fcinfo, last, record, pg::view_of(PG_GETARG_DATUM(2))));
}

ER_FUNCTION(er_survive_result) {
  auto* last = state_of<ListLink>(fcinfo, 0);
  if (last == nullptr) PG_RETURN_NULL();
  prefetch_row(last);
  return last->rules->site->survive(*last);
}

}  // namespace er::toolbox
