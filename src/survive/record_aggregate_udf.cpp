// er.survive: collects a group's records, and applies the rules at its end.
#include <map>
#include <vector>

#include "base/interrupt.h"
#include "base/prefetch.h"
#include "pg/coming_groups.h"
#include "pg/lent_record.h"
#include "pg/memory.h"
#include "survive/aggregate.h"
#include "survive/group_buffer.h"
#include "survive/group_memory.h"
#include "survive/survivor.h"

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
  CompiledRules(RowType type, std::string_view rules, pg::LentRecord& result)
      : type(type),
        rules(rules),
        result(result),
        columns(pg::columns_of(result.descriptor())),
        survivor(rules, columns, columns.size(), false),
        group(result.descriptor()) {}

  RowType type;
  std::string rules;
  pg::LentRecord& result;
  pg::Columns columns;
  Survivor survivor;
  GroupBuffer group;
};

class CallSite;

struct GivenRules {
  CallSite* site;
  std::string_view text;
};

// A group's state is its last member. Adding one reads nothing of the others, which would mean waiting for memory.
struct Member {
  const Member* previous;
  const GivenRules* rules;

  // It lies right behind.
  HeapTupleHeader record() const { return reinterpret_cast<HeapTupleHeader>(const_cast<Member*>(this + 1)); }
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
    pg::LentRecord& result = results_.try_emplace(type, type.type, type.typmod, memory_).first->second;
    last_ = &compiled_.try_emplace({type, std::string(rules)}, type, rules, result).first->second;
    return *last_;
  }

  const Member* add(const Member* previous, HeapTupleHeader record, std::string_view rules, MemoryContext memory) {
    const size_t size = HeapTupleHeaderGetDatumLength(record);
    const GivenRules* kept = keep(rules, memory);
    const auto* member = new (group_memory_.allocate(memory, sizeof(Member) + size)) Member{previous, kept};
    memcpy(member->record(), record, size);
    return member;
  }

  Datum survive(const Member& last) {
    const RowType type = RowType::of(last.record());
    records_.clear();
    for (const Member* member = &last; member != nullptr; member = member->previous) {
      check_interrupts();
      if (RowType::of(member->record()) != type ||
          (member->rules != last.rules && member->rules->text != last.rules->text)) {
        throw Error(sqlstate::invalid_parameter_value, "the rows of one group differ in their rules or their type",
                    "Give er.survive the same rules and the same columns for all rows of a group.");
      }
      records_.push_back(member->record());
    }

    CompiledRules& rules = compiled(type, last.rules->text);
    GroupBuffer& group = rules.group;
    group.clear();
    for (auto record = records_.rbegin(); record != records_.rend(); ++record) {
      check_interrupts();
      group.add(*record, HeapTupleHeaderGetDatumLength(*record));
    }
    const Datum record = rules.result.lend(group.assemble(rules.survivor.choose(group.records(group.size()))));
    // Values from several valid records need not make a valid one.
    if (is_domain_) pg::call([&] { domain_check(record, false, type_, &domain_cache_, memory_); });
    return record;
  }

 private:
  static constexpr size_t most_kept = 64;

  // The rules, for as long as the group's memory lasts.
  const GivenRules* keep(std::string_view rules, MemoryContext memory) {
    if (usual_rules_.site == nullptr) usual_rules_ = {this, copy_in(memory_, rules)};
    return rules == usual_rules_.text ? &usual_rules_ : make_state<GivenRules>(memory, this, copy_in(memory, rules));
  }

  static std::string_view copy_in(MemoryContext memory, std::string_view text) {
    const pg::AllocateIn scope(memory);
    return pg::view_of(pg::make_text(text));
  }

  MemoryContext memory_;
  GroupMemory group_memory_;
  Oid type_;
  bool is_domain_ = false;
  void* domain_cache_ = nullptr;
  GivenRules usual_rules_{};
  std::vector<HeapTupleHeader> records_;
  std::map<RowType, pg::LentRecord> results_;
  std::map<std::pair<RowType, std::string>, CompiledRules> compiled_;
  CompiledRules* last_ = nullptr;
};

// The sooner a group is due, the further its members have been fetched, and the next one can be.
void prefetch_members(const pg::ComingStates& coming) {
  size_t known = coming.size();
  for (const void* state : coming) {
    const auto* member = static_cast<const Member*>(state);
    for (size_t i = --known; i > 0 && member != nullptr; --i) member = member->previous;
    if (member != nullptr) prefetch_row(member);
  }
}

}  // namespace

ER_FUNCTION(er_survive_add) {
  MemoryContext memory = aggregate_memory(fcinfo);
  auto& site = per_call_site<CallSite>(fcinfo, fcinfo);
  const auto* last = state_of<Member>(fcinfo, 0);
  if (PG_ARGISNULL(2)) {
    throw Error(sqlstate::null_value_not_allowed, "the rules of er.survive are NULL", "Give '' for the default rule.");
  }
  if (PG_ARGISNULL(1)) return state_result(fcinfo, last);

  const std::string_view rules = pg::view_of(PG_GETARG_DATUM(2));
  HeapTupleHeader record = pg::call([&] { return PG_GETARG_HEAPTUPLEHEADER(1); });
  if (last == nullptr) site.compiled(RowType::of(record), rules);  // so that bad rules fail before the rest is read
  return PointerGetDatum(site.add(last, record, rules, memory));
}

ER_FUNCTION(er_survive_result) {
  prefetch_members(pg::prefetch_coming_groups(fcinfo));
  const auto* last = state_of<Member>(fcinfo, 0);
  if (last == nullptr) PG_RETURN_NULL();
  return last->rules->site->survive(*last);
}

}  // namespace er::survive
