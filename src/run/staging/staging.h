#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "quality/compiled_rules.h"
#include "quality/relations.h"
#include "run/staging/feed_stamp.h"
#include "run/staging/stage_step.h"
#include "stage/loader.h"

namespace er::run {

// Takes an entity's feeds through casting, cleansing, checks and error consolidation. Its methods are called in the
// order in which they stand.
class Staging {
 public:
  enum class Purpose {
    load,
    prepare,  // nothing is written
    reapply,  // the stored records have been through these rules one by one; what depends on other rows is left
  };
  using RowVisitor = FunctionRef<void(const store::Dataset&, const stage::Arrival&, const stage::Converter&)>;

  Staging(store::Batch& batch, store::Applied& applied, const StageOptions& options, quality::Rules rules,
          Purpose purpose);

  void call_hooks(const std::string& point);
  void lock_sources();

  // One of these.
  void load();
  void prepare(RowVisitor visit);

 private:
  // Counts and times a feed's cleansers and checks.
  struct Validation : store::RowRules {
    void apply(std::span<store::CheckedRow* const> rows) override;

    std::unique_ptr<quality::CompiledRules> rules;
    store::Step step;
  };
  struct Part {
    Part(const store::Entity& entity, const stage::Feed& feed, const quality::Rules& rules)
        : feed(feed), stamp(entity, feed, rules) {}

    const stage::Feed& feed;
    FeedStamp stamp;
    std::string skipped;  // why the source stays unread
    std::optional<stage::FeedQuery> query;
    store::Step* step = nullptr;
    store::Step* validation_step = nullptr;
    Validation validation;
    std::optional<stage::Loader> loader;
  };

  store::Records& records_of(const store::Dataset& dataset);
  stage::Loader& loader_of(Part& part);
  stage::Loader* find_loader(const store::Dataset& dataset, pg::RowView record);
  void retire_dropped_feeds();
  void consolidate();
  void recheck_referring(FunctionRef<bool(quality::Reference&, quality::SourceKey)> is_concerned);
  void recheck_orphans(Part& part);
  void write(Part& part);

  store::Batch& batch_;
  store::Applied& applied_;
  const StageOptions& options_;
  quality::Rules rules_;
  Purpose purpose_;
  std::vector<stage::Feed> feeds_;
  std::deque<std::optional<store::Records>> records_;  // for each dataset
  std::optional<quality::Relations> relations_;        // unless it does not validate
  std::deque<Part> parts_;
};

}  // namespace er::run
