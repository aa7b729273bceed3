#include "pg/arguments.h"

#include "pg/settings.h"

extern "C" {
#include <catalog/pg_proc.h>
#include <funcapi.h>
#include <utils/tuplestore.h>
}

namespace er::pg {

std::string Arguments::routine_name() const {
  return call([&] { return get_func_name(call_->flinfo->fn_oid); });
}

std::vector<Arguments::Declared> Arguments::declared() const {
  char** names = nullptr;
  List* defaults = NIL;
  const int count = call([&] {
    HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(call_->flinfo->fn_oid));
    Oid* types = nullptr;
    char* modes = nullptr;
    const int found = get_func_arg_info(tuple, &types, &names, &modes);
    bool is_null = false;
    const Datum stored = SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_proargdefaults, &is_null);
    if (!is_null) defaults = static_cast<List*>(stringToNode(DatumGetCString(DirectFunctionCall1(textout, stored))));
    ReleaseSysCache(tuple);
    return found;
  });
  std::vector<Declared> arguments;
  for (int i = 0; i < count; ++i) {
    const int position = i - (count - list_length(defaults));
    const auto* value = position < 0 ? nullptr : static_cast<const Const*>(list_nth(defaults, position));
    arguments.push_back(
        {names == nullptr ? "" : names[i], value != nullptr && value->xpr.type == T_Const && value->constisnull});
  }
  return arguments;
}

Oid Arguments::type(size_t position) const {
  return call([&] { return get_fn_expr_argtype(call_->flinfo, static_cast<int>(position)); });
}

std::optional<std::string> Arguments::optional_text(size_t position) const {
  const Value value = (*this)[position];
  return value ? std::optional<std::string>(view_of(*value)) : std::nullopt;
}

std::optional<int64_t> Arguments::optional_integer(size_t position) const {
  const Value value = (*this)[position];
  return value ? std::optional(DatumGetInt64(*value)) : std::nullopt;
}

Datum Arguments::required(size_t position) const {
  if (const Value value = (*this)[position]) return *value;
  throw Error(sqlstate::null_value_not_allowed,
              concat("argument ", quoted_name(declared().at(position).name), " is NULL"), "Give it a value.");
}

Datum result_row(FunctionCallInfo call, std::initializer_list<Value> values) {
  Row row(values.size());
  row.fill(values);
  return pg::call([&] {
    TupleDesc descriptor = nullptr;
    get_call_result_type(call, nullptr, &descriptor);
    return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(descriptor), row.values(), row.nulls()));
  });
}

ResultSet::ResultSet(FunctionCallInfo call) : result_(reinterpret_cast<ReturnSetInfo*>(call->resultinfo)) {
  const LocalSettings setting("work_mem", concat(kilobytes_for_rows()));
  pg::call([&] { InitMaterializedSRF(call, MAT_SRF_USE_EXPECTED_DESC); });
  row_ = Row(result_->setDesc->natts);
}

Columns ResultSet::columns() const { return columns_of(result_->setDesc); }

void ResultSet::add(RowView row) {
  call([&] {
    tuplestore_putvalues(result_->setResult, result_->setDesc, const_cast<Datum*>(row.values),
                         const_cast<bool*>(row.nulls));
  });
}

}  // namespace er::pg
