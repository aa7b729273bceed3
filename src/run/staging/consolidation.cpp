#include "run/staging/consolidation.h"

namespace er::run {

using quality::Reference;
using quality::RejectionForecast;
using quality::SourceKey;

void Consolidation::recheck_referring(Feeds feeds, FunctionRef<bool(Reference&, SourceKey)> is_concerned) const {
  relations_.references().scan(
      [&](Reference& reference, SourceKey key) {
        return is_concerned(reference, key) && relations_.is_missing(reference, key);
      },
      [&](const store::Dataset& dataset, pg::RowView record) {
        const std::string_view source = store::RecordLayout(dataset).source_of(record);
        for (stage::FeedRows* rows : feeds) {
          if (rows->feed.dataset == &dataset && rows->feed.source == source) rows->rechecks().add(record);
        }
      });
}

void Consolidation::follow_other_entities(store::Applied& applied, Feeds feeds) const {
  quality::References& references = relations_.references();
  const auto losses = references.take_changes(applied, quality::Target::Change::loss);
  if (losses.empty() && (!distrusts_stored_ || std::ranges::all_of(references.all(), &Reference::is_internal))) return;
  recheck_referring(feeds, [&](const Reference& reference, SourceKey key) {
    const auto found = losses.find(reference.target_entity);
    return !reference.is_internal && (distrusts_stored_ || (found != losses.end() && found->second.may_have(key)));
  });
}

void Consolidation::follow_own_records(Feeds feeds, store::Step& step) const {
  RejectionForecast& forecast = relations_.forecast();
  std::map<std::string_view, stage::FeedRows*> own_feeds;
  std::set<std::string, std::less<>> retried_sources;
  for (stage::FeedRows* rows : feeds) {
    const stage::Feed& feed = rows->feed;
    if (!relations_.needs_preview(*feed.dataset)) continue;
    batch_.progress.begin(concat("consolidate ", feed.source));
    rows->preview([&](const store::Versions& versions) {
      ++step.counts.read;
      forecast.add(*feed.dataset, versions);
    });
    if (feed.dataset->is_child()) continue;
    own_feeds[feed.source] = rows;
    if (rows->rechecks().has_all_rejects()) retried_sources.insert(feed.source);
  }

  batch_.progress.begin("consolidate");
  forecast.add_stored_rejects(retried_sources);
  if (forecast.settle(distrusts_stored_)) {
    recheck_referring(feeds, [](const Reference& reference, SourceKey) { return reference.is_internal; });
  }
  if (own_feeds.empty()) return;
  store::Records& records = own_feeds.begin()->second->records;
  forecast.for_each_record_to_recheck([&](store::RecordNo number, RejectionForecast::Version version) {
    records.find(store::Records::by_number, {Int32GetDatum(number)}, [&](const pg::StoredRow& record) {
      const auto feed = own_feeds.find(records.layout().source_of(record));
      if (feed == own_feeds.end()) return;  // its source was dropped
      stage::Rechecks& rechecks = feed->second->rechecks();
      version == RejectionForecast::Version::stored ? rechecks.add(record) : rechecks.offer_again(record);
    });
  });
}

void Consolidation::follow_references(store::Applied& applied, Feeds feeds) const {
  store::Step& step = batch_.add_step("consolidate");
  const store::StepTimer timer(step);
  follow_other_entities(applied, feeds);
  if (relations_.needs_own_preview()) follow_own_records(feeds, step);
}

void Consolidation::follow_parents(stage::FeedRows& children) const {
  store::Records& records = children.records;
  if (records.is_unfilled()) return;
  const std::string& source = children.feed.source;
  const Datum source_name = pg::make_text(source);
  RejectionForecast& forecast = relations_.forecast();
  if (distrusts_stored_) {  // rows that were let in unchecked may have no parent at all
    return records.find(store::Records::by_parent, {source_name}, [&](const pg::StoredRow& child) {
      const quality::RecordOutcome parent = forecast.outcome_of({source, child.text(records.layout().parent)});
      if (parent.state != quality::RecordOutcome::State::active) children.rechecks().add(child);
    });
  }
  pg::Arena memory;
  forecast.for_each_withheld([&](SourceKey parent) {
    if (parent.source != source) return;
    memory.reset();
    const pg::AllocateIn scope(memory);
    records.find(store::Records::by_parent, {source_name, pg::make_text(parent.key)},
                 [&](const pg::StoredRow& child) { children.rechecks().add(child); });
  });
}

}  // namespace er::run
