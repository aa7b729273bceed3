#include "stage/feed_stamp.h"

#include "catalog/stamp.h"

namespace er::stage {
namespace {

std::string values_stamp(const Feed& feed, const quality::Rules& rules) {
  return catalog::Stamp::of_this_release()
      .add(feed.dataset->attributes)
      .add(feed.date_order)
      .add(feed.rejects_bad_values ? "reject" : "null")
      .add(rules.of(quality::Phase::source, *feed.dataset).cleansers().stamp())
      .text();
}

// References tie the fate of every row to all the others, so all feeds are checked again together.
std::string references_stamp(const store::View& view, const quality::Rules& rules) {
  catalog::Stamp stamp;
  stamp.add(view.config.references).add(rules.of(quality::Phase::source).stamp());
  for (const Feed& feed : view.config.feeds) stamp.add(FeedStamp::subject_of(feed)).add(values_stamp(feed, rules));
  view.entity.open(tables.erasures)->scan([&](const pg::StoredRow& row) {
    stamp.add(concat(row.integer(tables.erasures.batch_id)));
  });
  return stamp.text();
}

}  // namespace

FeedStamp::FeedStamp(const store::View& view, const Feed& feed, const quality::Rules& rules)
    : subject_(subject_of(feed)), values_(values_stamp(feed, rules)) {
  checks_ = view.config.references.empty() ? concat(rules.of(quality::Phase::source, *feed.dataset).checks().stamp(),
                                                    feed.dataset->is_child() ? "parent" : "")
                                           : references_stamp(view, rules);
}

std::string FeedStamp::subject_of(const Feed& feed) {
  return concat(subject_prefix, feed.dataset->name, "/", feed.source);
}

bool FeedStamp::outdates(const store::Applied& applied, bool validates) const {
  const std::string stored = applied.stamp_of(subject_);
  return validates ? stored != text() : !stored.starts_with(concat(values_, " "));
}

void FeedStamp::save_unvalidated(store::Applied& applied, store::Output& output, bool changed_data) const {
  const std::string stored = applied.stamp_of(subject_);
  if (!has_checks() && (stored.empty() || stored.ends_with(' '))) return save(applied, output);
  if (changed_data || outdates(applied, false)) applied.set(output, subject_, concat(values_, " unchecked"));
}

}  // namespace er::stage
