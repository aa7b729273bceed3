#pragma once

#include "base/load_guard.h"
#include "stage/choice.h"
#include "stage/fingerprint_cache.h"
#include "stage/intake.h"
#include "stage/rechecks.h"

namespace er::stage {

using VersionsVisitor = FunctionRef<void(const store::Versions&)>;

// The rows of one feed that a batch has to look at, and the choice for each of their keys. It writes no record.
class FeedRows {
 public:
  // Reads the source, unless `query` is null. With fingerprints, only the rows that differ from the last load's are
  // kept.
  FeedRows(store::Records& records, const Feed& feed, const FeedQuery* query, std::unique_ptr<store::RowRules> rules,
           std::unique_ptr<FingerprintCache> fingerprints);

  const Converter& converter() const { return intake_.converter(); }
  const LoadCounts& source_counts() const { return source_counts_; }
  Rechecks& rechecks() { return rechecks_; }

  void for_each_keyless(ArrivalVisitor visit) { chooser_.for_each_keyless(visit); }
  void for_each_choice(ChoiceVisitor visit);

  // Visits what a load would take, and the records that it would delete.
  void preview(VersionsVisitor visit);

  // Visits the source's rows that count or are rejected. `check_dependencies` judges them by the rows that they depend
  // on.
  void show(VersionsVisitor check_dependencies, ArrivalVisitor visit);

  store::Records& records;
  const Feed& feed;
  const FeedQuery* const query;
  const std::unique_ptr<FingerprintCache> cache;
  const bool infers_deletes;  // a record whose row is absent from the source is deleted

 private:
  bool has_unchanged_row(const Choice& choice) const;

  std::unique_ptr<store::RowRules> rules_;
  Intake intake_;
  LoadCounts source_counts_;
  Rechecks rechecks_;
  Chooser chooser_;
  bool has_contested_rows_ = false;
};

}  // namespace er::stage
