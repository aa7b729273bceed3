#pragma once

#include "quality/compiled_rules.h"
#include "run/staging/consolidation.h"
#include "run/staging/feed_stamp.h"

namespace er::run {

inline constexpr const char* validation_is_off = "validation is off";
inline constexpr const char* source_is_disabled = "the source is disabled";

// What a batch is to do with one feed.
struct FeedPlan {
  stage::Feed feed;
  FeedStamp stamp;
  std::string skipped;  // why the source stays unread
  bool is_guarded;
  std::optional<stage::FeedQuery> query = {};  // once the source is locked
};

// One feed's rows on their way through a batch, with the steps that count and time them.
class StagedFeed : store::RowRules {
 public:
  // Opens the fingerprints of the last load, or gives null to have every row read.
  using CacheOpener = FunctionRef<std::unique_ptr<stage::FingerprintCache>()>;

  // Reads the source, if the plan has a query. Without validation, only the cleansers of `rules` apply.
  StagedFeed(store::Batch& batch, const FeedPlan& plan, store::Records& records, const quality::Rules& rules,
             bool validates, CacheOpener open_cache);

  stage::FeedRows& rows() { return *rows_; }
  store::Step& step() { return step_; }

  // `consolidation` is null if the batch does not validate.
  void write(const Consolidation* consolidation);

 private:
  void apply(std::span<store::CheckedRow* const> rows) override;

  store::Batch& batch_;
  const FeedPlan& plan_;
  store::Step& step_;
  store::Step* validation_step_ = nullptr;
  store::Step rule_time_;
  std::unique_ptr<quality::CompiledRules> rules_;
  std::unique_ptr<stage::FingerprintCache> cache_;
  std::unique_ptr<stage::FeedRows> rows_;
};

}  // namespace er::run
