#include "run/hooks.h"

#include <array>

#include "pg/names.h"
#include "pg/settings.h"
#include "pg/snapshot.h"

extern "C" {
#include <catalog/namespace.h>
#include <catalog/pg_proc.h>
#include <parser/parse_func.h>
#include <utils/varlena.h>
}

namespace er::run {
namespace {

Oid find_hook(const std::string& name) {
  static constexpr std::array<Oid, 4> types{TEXTOID, INT8OID, TEXTOID, TEXTOID};
  const bool has_signature = name.ends_with(')');
  const Datum bare_name = pg::make_text(has_signature ? name.substr(0, name.rfind('(')) : name);
  const Oid routine = pg::call([&]() -> Oid {
    List* parts = textToQualifiedNameList(DatumGetTextPP(bare_name));
    for (auto* found = FuncnameGetCandidates(parts, types.size(), NIL, false, false, false, true); found != nullptr;
         found = found->next) {
      if (std::equal(types.begin(), types.end(), found->args)) return found->oid;
    }
    return InvalidOid;
  });
  if (OidIsValid(routine)) return routine;
  throw Error(sqlstate::undefined_function, concat("there is no routine ", name, " that can be a hook"),
              "Make a procedure or function that takes (entity text, batch_id bigint, source text, relation text).");
}

std::string name_of(Oid routine) {
  return pg::qualified(pg::call([&] { return get_namespace_name_or_temp(get_func_namespace(routine)); }),
                       pg::call([&] { return get_func_name(routine); }));
}

}  // namespace

std::string hook_name(const std::string& name) { return name_of(find_hook(name)); }

bool has_hooks(const store::Entity& entity, std::string_view point) {
  return !entity.config("er_hooks", "point", point).empty();
}

void call_hooks(store::Batch& batch, const std::string& point, const std::optional<std::string>& source,
                const std::optional<std::string>& relation) {
  store::ConfigRows hooks = batch.entity.config("er_hooks", "point", point);
  if (hooks.empty()) return;
  std::ranges::sort(hooks, {}, [](const store::ConfigRow& hook) { return hook.integer("position"); });
  const store::StepTimer timer(batch.add_step(point, source.value_or("")));
  batch.progress.begin(point);
  for (const store::ConfigRow& hook : hooks) {
    const Oid routine = find_hook(hook.text("routine"));
    const bool is_procedure = pg::call([&] { return get_func_prokind(routine); }) == PROKIND_PROCEDURE;
    const pg::LocalSettings undone_afterwards;
    pg::execute(concat(is_procedure ? "CALL " : "SELECT ", name_of(routine), "($1, $2, $3, $4)"),
                {batch.entity.name(), batch.id, source, relation});
  }
  pg::ReadSnapshot::see_own_writes();
}

}  // namespace er::run
