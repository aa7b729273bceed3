#include "run/hooks.h"

#include <array>

#include "pg/names.h"
#include "pg/settings.h"
#include "pg/snapshot.h"

extern "C" {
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

bool has_hooks(const catalog::Entity& entity, std::string_view point) {
  return std::ranges::count(entity.config().hooks, point, &catalog::Hook::point) > 0;
}

void call_hooks(Batch& batch, const std::string& point, const std::optional<std::string>& source,
                const std::optional<std::string>& relation) {
  if (!has_hooks(batch.entity, point)) return;
  const TimedStep timer(batch.add_step(point, source.value_or("")));
  batch.view.progress.begin(point);
  for (const catalog::Hook& hook : batch.view.config.hooks) {
    if (hook.point != point) continue;
    const Oid routine = find_hook(hook.routine);
    const bool is_procedure = pg::call([&] { return get_func_prokind(routine); }) == PROKIND_PROCEDURE;
    const pg::LocalSettings undone_afterwards;
    pg::execute(concat(is_procedure ? "CALL " : "SELECT ", name_of(routine), "($1, $2, $3, $4)"),
                {batch.entity.name(), batch.id, source, relation});
  }
  pg::ReadSnapshot::see_own_writes();
}

}  // namespace er::run
