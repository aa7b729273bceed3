#include "run/staging/feed_stamp.h"

#include "store/stamp.h"

namespace er::run {
namespace {

std::string values_stamp(const stage::Feed& feed, const quality::Rules& rules) {
  return store::Stamp::of_this_release()
      .add(feed.dataset->attributes)
      .add(feed.config.text("date_order"))
      .add(feed.config.text("on_bad_value"))
      .add(rules.of(quality::Phase::source, *feed.dataset).cleansers().stamp())
      .text();
}

// References tie the fate of every row to all the others, so all feeds are checked again together.
std::string references_stamp(const store::Entity& entity, const quality::Rules& rules) {
  store::Stamp stamp;
  stamp.add(entity.config("er_references")).add(rules.of(quality::Phase::source).stamp());
  for (const stage::Feed& feed : stage::Feed::all_of(entity))
    stamp.add(FeedStamp::subject_of(feed)).add(values_stamp(feed, rules));
  entity.open("er_erasures", {{"batch_id", INT8OID}})->scan([&](const pg::StoredRow& row) {
    stamp.add(concat(row.integer(0)));
  });
  return stamp.text();
}

}  // namespace

FeedStamp::FeedStamp(const store::Entity& entity, const stage::Feed& feed, const quality::Rules& rules)
    : subject_(subject_of(feed)), values_(values_stamp(feed, rules)) {
  checks_ = entity.config("er_references").empty()
                ? concat(rules.of(quality::Phase::source, *feed.dataset).checks().stamp(),
                         feed.dataset->is_child() ? "parent" : "")
                : references_stamp(entity, rules);
}

std::string FeedStamp::subject_of(const stage::Feed& feed) {
  return concat(subject_prefix, feed.dataset->name, "/", feed.source);
}

bool FeedStamp::outdates(const store::Applied& applied, bool validates) const {
  const std::string stored = applied.stamp_of(subject_);
  return validates ? stored != text() : !stored.starts_with(concat(values_, " "));
}

void FeedStamp::save_unvalidated(store::Applied& applied, bool changed_data) const {
  const std::string stored = applied.stamp_of(subject_);
  if (!has_checks() && (stored.empty() || stored.ends_with(' '))) return save(applied);
  if (changed_data || outdates(applied, false)) applied.set(subject_, concat(values_, " unchecked"));
}

}  // namespace er::run
