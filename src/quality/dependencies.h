#pragma once

#include "quality/rejection_forecast.h"

namespace er::quality {

// Judges rows by the rows that they depend on: their parents, and what they refer to.
class Dependencies {
 public:
  // With `all_rows_are_new`, a child row counts as incoming even if its record holds the same.
  Dependencies(const store::View& view, bool all_rows_are_new);

  References& references() { return references_; }

  // Rows that depend on the entity's own records can be judged only after this. It takes RejectionForecast's arguments.
  void make_forecast(FunctionRef<void(RejectionForecast::AddRow)> show_rows,
                     const RejectionForecast::Sources& retried_sources, bool distrusts_stored);
  bool has_forecast() const { return forecast_.has_value(); }
  RejectionForecast& forecast() {
    Assert(forecast_);
    return *forecast_;
  }

  // Whether the forecast must be shown this dataset's rows before any record is written.
  bool needs_preview(const catalog::Dataset& dataset);
  bool needs_own_preview() const { return previews_; }

  // Adds findings to the version that counts, and if that rejects it, to the stored one.
  void check(const catalog::Dataset& dataset, const store::Versions& versions);

  bool is_missing(Reference& reference, SourceKey key);

 private:
  void check_row(const catalog::Dataset& dataset, const store::Versions& versions, RejectionForecast::Version version);
  std::optional<store::Finding> check_parent(const catalog::Dataset& dataset, const store::Versions& versions,
                                             store::CheckedRow& row);
  std::optional<store::Finding> check_reference(Reference& reference, pg::RowView row);
  store::Finding finding_of(const RejectionForecast::BrokenReference& broken, pg::RowView row);

  const store::View& view_;
  References references_;
  std::optional<RejectionForecast> forecast_;
  bool all_rows_are_new_;
  bool previews_;
};

}  // namespace er::quality
