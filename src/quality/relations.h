#pragma once

#include "quality/rejection_forecast.h"

namespace er::quality {

// Judges rows by the rows that they depend on: their parents, and what they refer to.
class Relations {
 public:
  // With `all_rows_are_new`, a child row counts as incoming even if its record holds the same.
  Relations(store::Batch& batch, bool all_rows_are_new);

  References& references() { return references_; }
  RejectionForecast& forecast() { return forecast_; }

  // Whether the forecast must be shown this dataset's rows before any record is written.
  bool needs_preview(const store::Dataset& dataset);
  bool needs_own_preview() const { return previews_; }

  // Adds findings to the version that counts, and if that rejects it, to the stored one.
  void check(const store::Dataset& dataset, const store::Versions& versions);

  bool is_missing(Reference& reference, SourceKey key);

 private:
  void check_row(const store::Dataset& dataset, const store::Versions& versions, RejectionForecast::Version version);
  std::optional<store::Finding> check_parent(const store::Dataset& dataset, const store::Versions& versions,
                                             store::CheckedRow& row);
  std::optional<store::Finding> check_reference(Reference& reference, pg::RowView row);
  store::Finding finding_of(const RejectionForecast::BrokenReference& broken, pg::RowView row);

  References references_;
  RejectionForecast forecast_;
  bool all_rows_are_new_;
  bool previews_;
};

}  // namespace er::quality
