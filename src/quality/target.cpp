#include "quality/target.h"

#include <array>

#include "pg/names.h"

extern "C" {
#include <utils/acl.h>
#include <utils/rls.h>
}

namespace er::quality {
namespace {

using store::Xref;

SourceKey key_of(pg::RowView member) { return {member.text(Xref::source), member.text(Xref::key)}; }
uint64_t short_hash(SourceKey key) { return hash64(key.key, hash64(key.source)); }

// The table is read directly, which would pass by its privileges and its row security.
void check_access(const store::Entity& target, const store::Entity& referring) {
  const Oid xref = target.table_oid("xref");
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

int64_t last_batch_of(const store::Entity& entity) {
  const auto batches = entity.open("batches", {{"batch_id", INT8OID}});
  pg::Lookup by_id(*batches, std::array{size_t{0}});
  const pg::StoredRow* last = by_id.last();
  return last == nullptr ? 0 : last->integer(0);
}

}  // namespace

bool ChangedKeys::may_have(SourceKey key) const { return is_everything || hashes.contains(short_hash(key)); }

Target::Target(store::Batch& batch, const std::string& entity) : batch_(&batch), last_batch_(batch.id) {
  if (entity != batch.entity.name()) {
    if (!store::Entity::exists(entity)) {
      throw Error(sqlstate::undefined_object,
                  concat("entity ", quoted_name(batch.entity.name()), " refers to entity ", quoted_name(entity),
                         ", which does not exist"),
                  "Create it, or remove the reference with er.drop_rule.");
    }
    other_entity_.emplace(entity).settings();  // refuses a format that it does not know
    check_access(*other_entity_, batch.entity);
    // Before its rows, so that what a batch of it changes meanwhile is seen twice rather than never.
    last_batch_ = last_batch_of(*other_entity_);
    batch_ = &other_batch_.emplace(*other_entity_, last_batch_ + 1);
  }
  ids_.emplace(xref_.emplace(*batch_), Xref::by_key, batch_->table("er_records").last_record_no, batch.workspace,
               [](pg::RowView member) { return member.integer(Xref::id); });
}

bool Target::has_history_since(int64_t batch_id) const {
  bool has_erasure = false;
  entity().open("er_erasures", {{"batch_id", INT8OID}})->scan([&](const pg::StoredRow& erasure) {
    has_erasure = has_erasure || erasure.integer(0) > batch_id;
  });
  return !has_erasure && batch_->table("xref").filled_in <= batch_id &&
         entity().settings().integer("pruned_before") <= batch_id;
}

ChangedKeys Target::changes_since(const std::string& mark, Change wanted) {
  const std::string own_prefix = concat(entity().marker(), " ");
  const int64_t seen = mark.starts_with(own_prefix) ? std::atoll(mark.c_str() + own_prefix.size()) : -1;
  ChangedKeys changed;
  changed.is_everything = seen < 0 || seen > last_batch_ || !has_history_since(seen);
  changed.has_moved_on = changed.is_everything;
  for (int64_t later = seen + 1; !changed.is_everything && later <= last_batch_; ++later) {
    xref_->scan_history(later, [&](const pg::StoredRow& version) {
      changed.has_moved_on = true;
      const bool is_loss = wanted == Change::loss && xref_->batch_of(version) != 0 && !find(key_of(version));
      if (wanted == Change::any || is_loss) changed.hashes.insert(short_hash(key_of(version)));
    });
  }
  return changed;
}

}  // namespace er::quality
