#include "stage/consolidation.h"

namespace er::stage {

using quality::Reference;
using quality::RejectionForecast;
using quality::SourceKey;

void Consolidation::recheck_referring(Feeds feeds, FunctionRef<bool(Reference&, SourceKey)> is_concerned) const {
  dependencies_.references().scan(
      [&](Reference& reference, SourceKey key) {
        return is_concerned(reference, key) && dependencies_.is_missing(reference, key);
      },
      [&](const catalog::Dataset& dataset, pg::RowView record) {
        const std::string_view source = store::RecordLayout(dataset).source_of(record);
        for (FeedRows* rows : feeds) {
          if (rows->feed.dataset == &dataset && rows->feed.source == source) rows->rechecks().add(record);
        }
      });
}

void Consolidation::follow_other_entities(Feeds feeds, const quality::References::Changes& losses) const {
  if (std::ranges::all_of(losses, [&](const auto& loss) { return loss.second.empty(); }) &&
      (!distrusts_stored_ || std::ranges::all_of(dependencies_.references().all(), &Reference::is_internal))) {
    return;
  }
  recheck_referring(feeds, [&](const Reference& reference, SourceKey key) {
    const auto found = losses.find(reference.target_entity);
    return !reference.is_internal && (distrusts_stored_ || (found != losses.end() && found->second.may_have(key)));
  });
}

int64_t Consolidation::follow_own_records(Feeds feeds) const {
  if (!dependencies_.needs_own_preview()) return 0;
  std::map<std::string_view, FeedRows*> own_feeds;
  RejectionForecast::Sources retried_sources;
  for (FeedRows* rows : feeds) {
    if (rows->feed.dataset->is_child()) continue;
    own_feeds[rows->feed.source] = rows;
    if (rows->rechecks().has_all_rejects()) retried_sources.insert(rows->feed.source);
  }
  int64_t count = 0;
  const auto show_rows = [&](RejectionForecast::AddRow add) {
    for (FeedRows* rows : feeds) {
      if (!dependencies_.needs_preview(*rows->feed.dataset)) continue;
      view_.progress.begin(concat("consolidate ", rows->feed.source));
      rows->preview([&](const store::Versions& versions) {
        ++count;
        add(*rows->feed.dataset, versions);
      });
    }
    view_.progress.begin("consolidate");
  };
  dependencies_.make_forecast(show_rows, retried_sources, distrusts_stored_);

  RejectionForecast& forecast = dependencies_.forecast();
  if (forecast.has_scanned_stored()) {
    recheck_referring(feeds, [](const Reference& reference, SourceKey) { return reference.is_internal; });
  }
  if (own_feeds.empty()) return count;
  store::Records& records = own_feeds.begin()->second->records;
  forecast.for_each_record_to_recheck([&](store::RecordNo number, RejectionForecast::Version version) {
    records.find(tables.records.by_number, {Int32GetDatum(number)}, [&](const pg::StoredRow& record) {
      const auto feed = own_feeds.find(records.layout().source_of(record));
      if (feed == own_feeds.end()) return;  // its source was dropped
      Rechecks& rechecks = feed->second->rechecks();
      version == RejectionForecast::Version::stored ? rechecks.add(record) : rechecks.offer_again(record);
    });
  });
  return count;
}

void Consolidation::follow_parents(FeedRows& children) const {
  // Where there was no preview, the parents have been loaded by now, so the forecast goes by what is stored.
  if (!dependencies_.has_forecast()) dependencies_.make_forecast([](RejectionForecast::AddRow) {}, {}, false);
  store::Records& records = children.records;
  if (records.is_unfilled()) return;
  const std::string& source = children.feed.source;
  const Datum source_name = pg::make_text(source);
  RejectionForecast& forecast = dependencies_.forecast();
  if (distrusts_stored_) {  // rows that were let in unchecked may have no parent at all
    return records.find(tables.records.by_parent, {source_name}, [&](const pg::StoredRow& child) {
      const quality::RecordOutcome parent = forecast.outcome_of({source, child.text(records.layout().parent)});
      if (parent.state != quality::RecordOutcome::State::active) children.rechecks().add(child);
    });
  }
  pg::Arena memory;
  forecast.for_each_withheld([&](SourceKey parent) {
    if (parent.source != source) return;
    memory.reset();
    const pg::AllocateIn scope(memory);
    records.find(tables.records.by_parent, {source_name, pg::make_text(parent.key)},
                 [&](const pg::StoredRow& child) { children.rechecks().add(child); });
  });
}

}  // namespace er::stage
