#include "run/verify/mending.h"

#include "run/verify/damage.h"
#include "stage/fingerprint_cache.h"
#include "store/dry_batch.h"
#include "store/records.h"

namespace er::run {

Mending::Mending(store::Entity& entity) {
  entity.execute("SELECT unnest(er_internal.mend($1))", {mend_damage(entity)}, {INT8OID},
                 [&](pg::RowView row) { lost_members_.push_back(row.integer(0)); });
  store::DryBatch batch(entity);
  for (const stage::Feed& feed : stage::Feed::all_of(entity)) {
    if (has_void_fingerprints(batch, feed)) stage::FingerprintLog(entity, feed.source, feed.dataset->name).restart();
  }
}

void Mending::finish(const store::Batch& batch) const {
  if (!lost_members_.empty()) batch.entity.execute("CALL er_internal.backdate_xref($1, $2)", {lost_members_, batch.id});
}

void remove_stray_members(store::Batch& batch) {
  store::Xref xref(batch);
  batch.entity.execute("SELECT * FROM er_internal.stray_members()", {}, {TEXTOID, TEXTOID, INT8OID},
                       [&](pg::RowView member) {
                         xref.remove_all(store::Xref::by_key, {member[0], member[1]});
                         if (member[2]) batch.work.ids_to_publish.push_back(member.integer(2));
                       });
  xref.sync();
}

std::vector<GlobalId> stray_ids(const store::Entity& entity) {
  std::vector<GlobalId> ids;
  entity.execute("SELECT er_internal.stray_ids()", {}, {INT8OID},
                 [&](pg::RowView row) { ids.push_back(row.integer(0)); });
  return ids;
}

}  // namespace er::run
