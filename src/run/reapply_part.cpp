#include "run/reapply_part.h"

#include "run/publishing.h"
#include "run/reapply_journal.h"
#include "run/restaging.h"
#include "run/staging.h"

extern "C" {
#include <access/xact.h>
#include <utils/guc.h>
}

namespace er::run {
namespace {

void consolidate(store::Batch& batch, const quality::Rules& rules) {
  store::Applied applied(batch);
  const StageOptions no_sources{.sources = std::vector<std::string>(), .skip_guard = {}};
  Staging(batch, applied, no_sources, rules, Staging::Purpose::reapply).load();
  Publishing(batch, rules).follow_references(applied, false);
}

}  // namespace

std::string ReapplyPart::name() const {
  if (kind != Kind::records) return kind == Kind::relations ? "references" : "golden";
  return store::Dataset{NameStr(dataset), {}, {}}.table("records");
}

void ReapplyPart::carry_out(store::Entity& entity, std::span<const int64_t> items) const {
  store::Batch batch(entity, batch_id, as_of);
  batch.progress.mute();
  const quality::Rules rules = quality::Rules::in_effect(entity);
  switch (kind) {
    case Kind::records:
      restage(batch, rules, entity.dataset(NameStr(dataset)), items);
      // Every reject is tried again with the relations, and is counted there.
      for (const auto& step : batch.steps()) step->counts.rejected = 0;
      break;
    case Kind::relations:
      consolidate(batch, rules);
      break;
    case Kind::golden:
      batch.work.ids_to_publish.assign(items.begin(), items.end());
      Publishing(batch, rules).publish(nullptr, false);
      batch.changes.write(batch);
      break;
  }
  ReapplyJournal(entity).add(name(), items, batch);
}

void in_session(const std::string& entity, Patience patience, FunctionRef<void(store::Entity&)> work) {
  const pg::Arena memory;
  const pg::AllocateIn scope(memory);
  pg::with_fresh_snapshot([&] {
    Session session(entity, Access::runner, patience);
    work(session.entity());
  });
}

void allow_commit_to_be_lost() {
  pg::call([] {
    set_config_option("synchronous_commit", "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0, false);
  });
}

void use_read_committed() { XactIsoLevel = XACT_READ_COMMITTED; }

}  // namespace er::run
