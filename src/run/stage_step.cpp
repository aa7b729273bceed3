#include "run/stage_step.h"

#include <deque>

#include "run/hooks.h"
#include "stage/loader.h"

namespace er::run {
namespace {

using stage::Feed;

// A feed's subject in er_applied. Dataset names hold no slash.
constexpr std::string_view feed_prefix = "stage/";
std::string subject_of(const Feed& feed) { return concat(feed_prefix, feed.dataset->name, "/", feed.source); }

// Why the source stays unread in this run; empty if it is read.
std::string reason_to_skip(const store::Entity& entity, const Feed& feed, const StageOptions& options) {
  if (!entity.config("er_sources", "source_name", feed.source).at(0).flag("enabled")) return "the source is disabled";
  if (options.sources && std::ranges::count(*options.sources, feed.source) == 0) return "the source was not asked for";
  return {};
}

// Of what decides a stored record's values, given the values as they came.
std::string rules_stamp(const Feed& feed) {
  return store::Stamp()
      .add(feed.dataset->attributes)
      .add(feed.config.text("date_order"))
      .add(feed.config.text("on_bad_value"))
      .text();
}

void retire_dropped_feeds(store::Batch& batch, store::Applied& applied, const std::vector<Feed>& feeds) {
  std::vector<std::string> dropped;
  for (const auto& entry : applied.stamps()) {
    if (entry.first.starts_with(feed_prefix) && std::ranges::count(feeds, entry.first, subject_of) == 0)
      dropped.push_back(entry.first);
  }
  for (const std::string& subject : dropped) {
    const size_t slash = subject.find('/', feed_prefix.size());
    const std::string source = subject.substr(slash + 1);
    for (const store::Dataset& dataset : batch.entity.datasets()) {
      if (dataset.name != subject.substr(feed_prefix.size(), slash - feed_prefix.size())) continue;
      store::Records records(batch, dataset);
      stage::retire_feed(batch, records, source, dataset, batch.add_step("stage", source, dataset.name));
      records.sync();
    }
    applied.set(subject, {});
  }
}

}  // namespace

void stage(store::Batch& batch, store::Applied& applied, const StageOptions& options) {
  const std::vector<Feed> feeds = Feed::all_of(batch.entity);
  const auto is_read = [&](const Feed& feed) { return reason_to_skip(batch.entity, feed, options).empty(); };
  for (const Feed& feed : feeds) {
    if (is_read(feed)) call_hooks(batch, "post_landing", feed.source, feed.config.text("relation"));
  }
  // All are locked before the first is read, as TRUNCATE would show through the snapshot.
  std::vector<std::optional<stage::FeedQuery>> queries(feeds.size());
  for (size_t i = 0; i < feeds.size(); ++i) {
    if (is_read(feeds[i])) pg::lock_inputs(queries[i].emplace(feeds[i]).sql);
  }
  batch.take_source_snapshot();

  retire_dropped_feeds(batch, applied, feeds);
  for (const store::Dataset& dataset : batch.entity.datasets()) {
    store::Records records(batch, dataset);
    store::Step* step = nullptr;
    for (size_t i = 0; i < feeds.size(); ++i) {
      const Feed& feed = feeds[i];
      if (feed.dataset != &dataset) continue;
      step = &batch.add_step("stage", feed.source, dataset.name);
      step->skipped = reason_to_skip(batch.entity, feed, options);
      const std::string stamp = rules_stamp(feed);
      stage::Loader loader(batch, records, feed,
                           {.query = queries[i] ? &*queries[i] : nullptr,
                            .stamp = stamp,
                            .rules_changed = applied.stamp_of(subject_of(feed)) != stamp,
                            .rebuild = options.rebuild,
                            .validates = options.validates,
                            .skips_guard = std::ranges::count(options.skip_guard, feed.source) > 0},
                           *step);
      loader.read();
      loader.write([](store::CheckedRow&, const pg::StoredRow*) {});
      applied.set(subject_of(feed), stamp);
    }
    if (step == nullptr) continue;
    const store::StepTimer timer(*step);
    records.sync();
  }
  for (const Feed& feed : feeds) {
    if (is_read(feed)) call_hooks(batch, "post_stage", feed.source, feed.config.text("relation"));
  }
}

}  // namespace er::run
