// er.survive: collects a group's records, and applies the rules at its end.
#include <boost/container/small_vector.hpp>
#include <map>

#include "base/interrupt.h"
#include "base/prefetch.h"
#include "pg/coming_groups.h"
#include "pg/memory.h"
#include "survive/aggregate.h"
#include "survive/group_buffer.h"
#include "survive/group_memory.h"
#include "survive/survivor.h"

extern "C" {
#include <funcapi.h>
#include <utils/typcache.h>
}

namespace er::survive {
namespace {

struct RowType {
  Oid type;
  int32 typmod;

  static RowType of(HeapTupleHeader record) {
    return {HeapTupleHeaderGetTypeId(record), HeapTupleHeaderGetTypMod(record)};
  }
  auto operator<=>(const RowType&) const = default;
};

struct CompiledRules {
  CompiledRules(RowType type, std::string_view rules, TupleDesc descriptor)
      : type(type),
        rules(rules),
        descriptor(descriptor),
        columns(pg::columns_of(descriptor)),
        survivor(rules, columns, columns.size(), false),
        group(descriptor) {}

  RowType type;
  std::string rules;
  TupleDesc descriptor;
  pg::Columns columns;
  Survivor survivor;
  GroupBuffer group;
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

  CompiledRules& compiled(RowType type, std::string_view rules) {
    if (last_ != nullptr && last_->type == type && last_->rules == rules) return *last_;
    last_ = nullptr;
    if (compiled_.size() > most_kept) compiled_.clear();
    TupleDesc& descriptor = descriptors_[type];
    if (descriptor == nullptr) {
      const pg::AllocateIn query(memory_);
      descriptor = pg::call([&] { return lookup_rowtype_tupdesc_copy(type.type, type.typmod); });
    }
    last_ = &compiled_.try_emplace({type, std::string(rules)}, type, rules, descriptor).first->second;
    return *last_;
  }

  // The rules, for as long as `group_memory` lasts.
  std::string_view keep(std::string_view rules, MemoryContext group_memory) {
    if (first_rules_.empty()) first_rules_ = rules;
    if (rules == first_rules_) return std::string_view(first_rules_);
    const pg::AllocateIn group(group_memory);
    return pg::view_of(pg::make_text(rules));
  }

  void* allocate(MemoryContext group_memory, size_t size) { return group_memory_.allocate(group_memory, size); }

  // Values from several valid records need not make a valid one.
  void check_domain(Datum record) {
    if (is_domain_) pg::call([&] { domain_check(record, false, type_, &domain_cache_, memory_); });
  }

 private:
  static constexpr size_t most_kept = 64;

  MemoryContext memory_;
  GroupMemory group_memory_;
  Oid type_;
  bool is_domain_ = false;
  void* domain_cache_ = nullptr;
  std::string first_rules_;
  std::map<RowType, TupleDesc> descriptors_;
  std::map<std::pair<RowType, std::string>, CompiledRules> compiled_;
  CompiledRules* last_ = nullptr;
};

struct Members {
  Members(CallSite* site, RowType type, std::string_view rules, MemoryContext memory)
      : site(site),
        type(type),
        rules(rules),
        records(Records::allocator_type(ServerAllocator<HeapTupleHeader>(memory))) {}

  void add(HeapTupleHeader record, MemoryContext memory) {
    const size_t size = HeapTupleHeaderGetDatumLength(record);
    records.emplace_back();
    records.back() = static_cast<HeapTupleHeader>(site->allocate(memory, size));
    memcpy(records.back(), record, size);
  }

  void prefetch() const {
    constexpr size_t cache_line = 64;
    for (size_t i = 0; i < std::min(records.size(), 2 * usual_size); ++i) {
      for (size_t line = 0; line < 4; ++line) prefetch_memory(reinterpret_cast<char*>(records[i]) + line * cache_line);
    }
  }

  static constexpr size_t usual_size = 6;
  using Records = boost::container::small_vector<HeapTupleHeader, usual_size, ServerAllocator<HeapTupleHeader>>;

  CallSite* site;
  RowType type;
  std::string_view rules;
  Records records;
};

Datum survive(const Members& members) {
  CompiledRules& compiled = members.site->compiled(members.type, members.rules);
  GroupBuffer& group = compiled.group;
  group.clear();
  for (HeapTupleHeader record : members.records) {
    check_interrupts();
    group.add(record, HeapTupleHeaderGetDatumLength(record));
  }
  const std::span<const pg::RowView> records = group.records(group.size());
  pg::Row& result = group.assemble(compiled.survivor.choose(records));
  const Datum record = pg::call(
      [&] { return HeapTupleGetDatum(heap_form_tuple(compiled.descriptor, result.values(), result.nulls())); });
  members.site->check_domain(record);
  return record;
}

}  // namespace

ER_FUNCTION(er_survive_add) {
  MemoryContext memory = aggregate_memory(fcinfo);
  auto& site = per_call_site<CallSite>(fcinfo, fcinfo);
  auto* members = state_of<Members>(fcinfo, 0);
  if (PG_ARGISNULL(2)) {
    throw Error(sqlstate::null_value_not_allowed, "the rules of er.survive are NULL", "Give '' for the default rule.");
  }
  if (PG_ARGISNULL(1)) return state_result(fcinfo, members);

  const std::string_view rules = pg::view_of(PG_GETARG_DATUM(2));
  HeapTupleHeader record = pg::call([&] { return PG_GETARG_HEAPTUPLEHEADER(1); });
  const RowType type = RowType::of(record);
  if (members == nullptr) {
    site.compiled(type, rules);  // so that bad rules fail before the rest is read
    members = make_state<Members>(memory, &site, type, site.keep(rules, memory), memory);
  } else if (members->type != type || members->rules != rules) {
    throw Error(sqlstate::invalid_parameter_value, "the rows of one group differ in their rules or their type",
                "Give er.survive the same rules and the same columns for all rows of a group.");
  }
  members->add(record, memory);
  return PointerGetDatum(members);
}

ER_FUNCTION(er_survive_result) {
  if (const void* next = pg::prefetch_coming_groups(fcinfo)) static_cast<const Members*>(next)->prefetch();
  const auto* members = state_of<Members>(fcinfo, 0);
  if (members == nullptr) PG_RETURN_NULL();
  return survive(*members);
}

}  // namespace er::survive
