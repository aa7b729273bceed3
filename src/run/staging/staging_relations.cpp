// The part of staging that finds the stored rows whose fate changes with another row's.
#include "run/staging/staging.h"

namespace er::run {

using quality::Reference;
using quality::SourceKey;

// Null for a record of a dropped source.
stage::Loader* Staging::find_loader(const store::Dataset& dataset, pg::RowView record) {
  const std::string_view source = store::RecordLayout(dataset).source_of(record);
  for (Part& part : parts_) {
    if (part.feed.dataset == &dataset && part.feed.source == source) return &*part.loader;
  }
  return nullptr;
}

void Staging::recheck_referring(FunctionRef<bool(Reference&, SourceKey)> is_concerned) {
  relations_->references().scan(
      [&](Reference& reference, SourceKey key) {
        return is_concerned(reference, key) && relations_->is_missing(reference, key);
      },
      [&](const store::Dataset& dataset, pg::RowView record) {
        if (stage::Loader* loader = find_loader(dataset, record)) loader->recheck(record);
      });
}

void Staging::consolidate() {
  for (Part& part : parts_) loader_of(part);
  store::Step& step = batch_.add_step("consolidate");
  const bool distrusts_stored = purpose_ == Purpose::reapply;
  quality::References& references = relations_->references();
  {
    const store::StepTimer timer(step);
    const auto losses = references.take_changes(applied_, quality::Target::Change::loss);
    if (!losses.empty() || (distrusts_stored && !std::ranges::all_of(references.all(), &Reference::is_internal))) {
      recheck_referring([&](const Reference& reference, SourceKey key) {
        const auto found = losses.find(reference.target_entity);
        return !reference.is_internal && (distrusts_stored || (found != losses.end() && found->second.may_have(key)));
      });
    }
  }
  const store::Dataset& own_dataset = batch_.entity.main_dataset();
  if (!relations_->needs_preview(own_dataset)) return;

  quality::Outlook& outlook = relations_->outlook();
  std::set<std::string, std::less<>> retried_sources;
  for (Part& part : parts_) {
    const store::Dataset& dataset = *part.feed.dataset;
    if (!relations_->needs_preview(dataset)) continue;
    part.loader->preview([&](const store::Versions& versions) {
      ++step.counts.read;
      outlook.add(dataset, versions);
    });
    if (!dataset.is_child() && part.loader->has_all_rejects()) retried_sources.insert(part.feed.source);
  }

  const store::StepTimer timer(step);
  batch_.progress.begin("consolidate");
  outlook.add_stored_rejects(retried_sources);
  if (outlook.settle(distrusts_stored))
    recheck_referring([](const Reference& reference, SourceKey) { return reference.is_internal; });
  store::Records& records = records_of(own_dataset);
  outlook.for_each_unshown_verdict([&](store::RecordNo number, quality::Outlook::Version version) {
    records.find(store::Records::by_number, {Int32GetDatum(number)}, [&](const pg::StoredRow& record) {
      stage::Loader* loader = find_loader(own_dataset, record);
      if (loader == nullptr) return;
      version == quality::Outlook::Version::stored ? loader->recheck(record) : loader->offer_again(record);
    });
  });
}

// A parent without a good version takes its stored child rows with it, as it would in a first load.
void Staging::recheck_orphans(Part& part) {
  store::Records& children = records_of(*part.feed.dataset);
  if (children.is_unfilled()) return;
  const store::RecordLayout& layout = children.layout();
  const Datum source = pg::make_text(part.feed.source);
  quality::Outlook& outlook = relations_->outlook();
  if (purpose_ == Purpose::reapply) {  // rows that were let in unchecked may have no parent at all
    return children.find(store::Records::by_parent, {source}, [&](const pg::StoredRow& child) {
      if (outlook.standing_of({part.feed.source, child.text(layout.parent)}).state !=
          quality::Standing::State::active) {
        part.loader->recheck(child);
      }
    });
  }
  outlook.for_each_withheld([&](SourceKey parent) {
    if (parent.source != part.feed.source) return;
    children.find(store::Records::by_parent, {source, pg::make_text(parent.key)},
                  [&](const pg::StoredRow& child) { part.loader->recheck(child); });
  });
}

}  // namespace er::run
