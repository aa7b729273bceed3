#include "run/staging/staging.h"

#include "run/hooks.h"

namespace er::run {
namespace {

using stage::Feed;

constexpr const char* validation_is_off = "validation is off";
constexpr const char* source_is_disabled = "the source is disabled";

std::string reason_to_skip(const store::Entity& entity, const Feed& feed, const StageOptions& options) {
  if (options.sources && options.sources->empty()) return "no source is read";
  if (!entity.config("er_sources", "source_name", feed.source).at(0).flag("enabled")) return source_is_disabled;
  if (options.sources && std::ranges::count(*options.sources, feed.source) == 0) return "the source was not asked for";
  return {};
}

}  // namespace

void Staging::Validation::apply(std::span<store::CheckedRow* const> rows) {
  const store::StepTimer timer(step);
  rules->apply(rows);
}

Staging::Staging(store::Batch& batch, store::Applied& applied, const StageOptions& options, quality::Rules rules,
                 Purpose purpose)
    : batch_(batch),
      applied_(applied),
      options_(options),
      rules_(std::move(rules)),
      purpose_(purpose),
      feeds_(Feed::all_of(batch.entity)),
      records_(batch.entity.datasets().size()) {
  for (const Feed& feed : feeds_) {
    parts_.emplace_back(batch.entity, feed, rules_).skipped = reason_to_skip(batch.entity, feed, options);
    // A feed may be tried out before it is let in.
    if (purpose == Purpose::prepare && options.sources->front() == feed.source) parts_.back().skipped.clear();
  }
}

void Staging::call_hooks(const std::string& point) {
  for (const Part& part : parts_) {
    if (part.skipped.empty()) run::call_hooks(batch_, point, part.feed.source, part.feed.config.text("relation"));
  }
}

// All are locked before the first is read, as TRUNCATE would show through the snapshot.
void Staging::lock_sources() {
  for (Part& part : parts_) {
    if (!part.skipped.empty()) continue;
    batch_.progress.begin(concat("lock ", part.feed.source));
    pg::lock_inputs(part.query.emplace(part.feed).sql);
  }
}

store::Records& Staging::records_of(const store::Dataset& dataset) {
  std::optional<store::Records>& records = records_.at(&dataset - batch_.entity.datasets().data());
  return records ? *records : records.emplace(batch_, dataset);
}

stage::Loader& Staging::loader_of(Part& part) {
  if (part.loader) return *part.loader;
  const Feed& feed = part.feed;
  part.step = &batch_.add_step("stage", feed.source, feed.dataset->name);
  part.step->skipped = part.skipped;
  if (part.skipped == source_is_disabled && !feed.dataset->is_child())
    batch_.remarks.push_back(concat(feed.description(), " is disabled"));
  if (part.stamp.has_checks() || !options_.validates) {
    part.validation_step = &batch_.add_step("validate", feed.source, feed.dataset->name);
  }
  part.validation.rules = quality::CompiledRules::of(options_.validates ? rules_ : rules_.cleansers(),
                                                     quality::Phase::source, *feed.dataset);
  // New rules may let records back in though their source is not read, and their child rows must follow.
  const bool parents_may_return = feed.dataset->is_child() && std::ranges::any_of(parts_, [&](const Part& other) {
                                    return other.feed.source == feed.source && !other.feed.dataset->is_child() &&
                                           other.stamp.outdates(applied_, options_.validates);
                                  });
  // So may a record that another source brings, if they refer to it.
  const bool targets_may_come = relations_ && relations_->needs_preview(batch_.entity.main_dataset());
  part.loader.emplace(
      batch_, records_of(*feed.dataset), feed,
      stage::LoadOptions{
          .query = part.query ? &*part.query : nullptr,
          .rules = part.validation.rules ? &part.validation : nullptr,
          .stamp = part.stamp.text(),
          .rules_changed = purpose_ != Purpose::reapply && part.stamp.outdates(applied_, options_.validates),
          .rebuild = options_.rebuild,
          .retries = purpose_ == Purpose::reapply || parents_may_return || targets_may_come,
          .validates = options_.validates,
          .skips_guard = purpose_ == Purpose::reapply || std::ranges::count(options_.skip_guard, feed.source) > 0,
          .only_shows = purpose_ == Purpose::prepare},
      *part.step);
  part.loader->read();
  return *part.loader;
}

void Staging::retire_dropped_feeds() {
  constexpr std::string_view prefix = FeedStamp::subject_prefix;
  std::vector<std::string> dropped;
  for (const auto& entry : applied_.stamps()) {
    if (entry.first.starts_with(prefix) && std::ranges::count(feeds_, entry.first, FeedStamp::subject_of) == 0) {
      dropped.push_back(entry.first);
    }
  }
  for (const std::string& subject : dropped) {
    const size_t slash = subject.find('/', prefix.size());
    const std::string source = subject.substr(slash + 1);
    for (const store::Dataset& dataset : batch_.entity.datasets()) {
      if (dataset.name != subject.substr(prefix.size(), slash - prefix.size())) continue;
      store::Records records(batch_, dataset);
      stage::retire_feed(batch_, records, source, dataset, batch_.add_step("stage", source, dataset.name));
      records.sync();
    }
    applied_.set(subject, {});
  }
  // Other records may refer to the ones that have gone.
  if (dropped.empty() || batch_.entity.config("er_references").empty()) return;
  for (const Part& part : parts_) applied_.set(FeedStamp::subject_of(part.feed), "outdated");
}

void Staging::write(Part& part) {
  stage::Loader& loader = loader_of(part);
  const store::Dataset& dataset = *part.feed.dataset;
  const bool has_relations = relations_ && (dataset.is_child() || !relations_->references().empty());
  if (has_relations && dataset.is_child()) recheck_orphans(part);
  store::Counts checked;
  loader.write([&](const store::Versions& versions) {
    if (has_relations) relations_->check(dataset, versions);
    const store::CheckedRow* row = versions.incoming != nullptr ? versions.incoming : versions.rechecked;
    checked.read += row != nullptr ? 1 : 0;
    checked.rejected += row != nullptr && row->is_rejected() ? 1 : 0;
  });
  part.loader.reset();

  if (part.validation_step == nullptr) return;
  store::Step& step = *part.validation_step;
  if (!options_.validates) {
    step.skipped = validation_is_off;
  } else if (checked.read == 0) {
    step.skipped = part.query && part.step->counts.read == 0 ? "the dataset is empty" : "no row changed";
  } else {
    step.counts = checked;
    step.elapsed = part.validation.step.elapsed;
    part.step->elapsed -= step.elapsed;
  }
}

void Staging::load() {
  if (purpose_ == Purpose::load) retire_dropped_feeds();
  const bool has_references = !batch_.entity.config("er_references").empty();
  if (options_.validates) relations_.emplace(batch_, false);
  if (has_references && relations_) consolidate();
  if (has_references && !relations_) batch_.add_step("consolidate").skipped = validation_is_off;

  for (auto part = parts_.begin(); part != parts_.end(); ++part) {
    write(*part);
    const store::Dataset& dataset = *part->feed.dataset;
    if (part + 1 != parts_.end() && part[1].feed.dataset == &dataset) continue;
    const store::StepTimer timer(*part->step);
    if (relations_) relations_->outlook().close_records();
    records_of(dataset).sync();
    // Without a preview, child rows go by what has just been written.
    if (relations_ && !dataset.is_child() && part + 1 != parts_.end() && !relations_->needs_preview(dataset)) {
      relations_->outlook().add_stored_rejects({});
      relations_->outlook().settle(false);
    }
  }
  relations_.reset();
  records_.clear();
  for (const Part& part : parts_) {
    options_.validates ? part.stamp.save(applied_) : part.stamp.save_unvalidated(applied_, batch_.changed_data);
  }
  rules_.put_into_effect(batch_, quality::Phase::source);
}

void Staging::prepare(RowVisitor visit) {
  if (options_.validates) {
    relations_.emplace(batch_, true);
    consolidate();
  }
  for (Part& part : parts_) {
    if (!part.query) continue;
    const store::Dataset& dataset = *part.feed.dataset;
    loader_of(part).show(
        [&](const store::Versions& versions) {
          if (relations_) relations_->check(dataset, versions);
        },
        [&](const stage::Arrival& row, const stage::Converter& converter) { visit(dataset, row, converter); });
  }
}

}  // namespace er::run
