#include "run/verify/mending.h"

#include "run/verify/damage.h"
#include "store/view.h"

namespace er::run {

Mending::Mending(catalog::Entity& entity) {
  entity.execute("SELECT unnest(er_internal.mend($1))", {mend_damage(entity)}, {INT8OID},
                 [&](pg::RowView row) { lost_members_.push_back(row.integer(0)); });
  const store::View view(entity);
  for (const catalog::Feed& feed : view.config.feeds) {
    if (has_void_fingerprints(view, feed))
      entity.execute("DELETE FROM er_fingerprints WHERE (source_name, dataset) = ($1, $2)",
                     {feed.source, feed.dataset->name});
  }
}

void Mending::finish(const Batch& batch) const {
  if (!lost_members_.empty()) batch.entity.execute("CALL er_internal.backdate_xref($1, $2)", {lost_members_, batch.id});
}

std::vector<GlobalId> stray_ids(const catalog::Entity& entity) {
  std::vector<GlobalId> ids;
  entity.execute("SELECT er_internal.stray_ids()", {}, {INT8OID},
                 [&](pg::RowView row) { ids.push_back(row.integer(0)); });
  return ids;
}

}  // namespace er::run
