#include "quality/target.h"

#include <array>

#include "pg/names.h"

extern "C" {
#include <utils/rls.h>
}

namespace er::quality {
namespace {

SourceKey key_of(pg::RowView member) {
  return {member.text(tables.xref.source_name), member.text(tables.xref.source_key)};
}
uint64_t short_hash(SourceKey key) { return hash64(key.key, hash64(key.source)); }

// The table is read directly, which would pass by its privileges and its row security.
void check_access(const catalog::Entity& target, const catalog::Entity& referring) {
  const Oid xref = target.table_oid(tables.xref.name());
  if (pg::call([&] {
        return pg_class_aclcheck(xref, GetUserId(), ACL_SELECT) == ACLCHECK_OK &&
               check_enable_rls(xref, InvalidOid, true) != RLS_ENABLED;
      })) {
    return;
  }
  throw Error(sqlstate::insufficient_privilege,
              concat("the owner of entity ", quoted_name(referring.name()), " may not read all of ",
                     pg::qualified(target.name(), "xref")),
              "The other entity's owner can allow it with er.grant_access and the level 'reader'.");
}

int64_t last_batch_of(const catalog::Entity& entity) {
  const auto batches = entity.open(tables.batches);
  pg::Lookup by_id(*batches, std::array{tables.batches.batch_id});
  const pg::StoredRow* last = by_id.last();
  return last == nullptr ? 0 : last->integer(tables.batches.batch_id);
}

}  // namespace

bool ChangedKeys::may_have(SourceKey key) const { return is_everything || hashes.contains(short_hash(key)); }

Target::Target(const store::View& view, const std::string& entity) : view_(&view), last_batch_(view.batch_id) {
  if (entity != view.entity.name()) {
    if (!catalog::Entity::exists(entity)) {
      throw Error(sqlstate::undefined_object,
                  concat("entity ", quoted_name(view.entity.name()), " refers to entity ", quoted_name(entity),
                         ", which does not exist"),
                  "Create it, or remove the reference with er.drop_rule.");
    }
    other_entity_.emplace(entity).marker_row();  // refuses a format that it does not know
    check_access(*other_entity_, view.entity);
    // This is read before its rows, so that what its next batch changes meanwhile is seen twice rather than never.
    last_batch_ = last_batch_of(*other_entity_);
    view_ = &other_view_.emplace(*other_entity_, last_batch_ + 1);
  }
  ids_.emplace(xref_.emplace(*view_, tables.xref), tables.xref.by_key, view_->state_of(tables.records).last_record_no,
               view.workspace, [](pg::RowView member) { return member.integer(tables.xref.global_id); });
}

bool Target::has_history_since(int64_t batch_id) const {
  bool has_erasure = false;
  view_->entity.open(tables.erasures)->scan([&](const pg::StoredRow& erasure) {
    has_erasure = has_erasure || erasure.integer(tables.erasures.batch_id) > batch_id;
  });
  return !has_erasure && xref_->state().filled_in <= batch_id && view_->entity.marker_row().pruned_before <= batch_id;
}

ChangedKeys Target::changes_since(const std::string& mark, Change wanted) {
  const std::string own_prefix = concat(view_->entity.marker(), " ");
  const int64_t seen = mark.starts_with(own_prefix) ? std::atoll(mark.c_str() + own_prefix.size()) : -1;
  ChangedKeys changed;
  changed.is_everything = seen < 0 || seen > last_batch_ || !has_history_since(seen);
  changed.has_moved_on = changed.is_everything;
  if (changed.is_everything) return changed;
  xref_->scan_history(seen + 1, last_batch_, [&](const pg::StoredRow& version) {
    changed.has_moved_on = true;
    const bool is_wanted = wanted == Change::any || (xref_->batch_of(version) != 0 && !find(key_of(version)));
    if (is_wanted) changed.hashes.insert(short_hash(key_of(version)));
  });
  return changed;
}

}  // namespace er::quality
