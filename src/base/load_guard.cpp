#include "base/load_guard.h"

#include "base/error.h"

namespace er {
namespace {

constexpr int64_t always_allowed = 100;

bool exceeds(int64_t part, int64_t whole, double share) {
  constexpr double rounding = 1e-9;
  return static_cast<double>(part) > share * static_cast<double>(whole) + rounding;
}

}  // namespace

void LoadGuard::check(const LoadCounts& counts, FunctionRef<int64_t()> record_count) const {
  const auto stop = [&](const std::string& cause, const std::string& cure) {
    throw Error(sqlstate::data_exception, concat("the guard stopped ", subject, ": ", cause),
                concat(cure, " If the load is right as it is, pass ", how_to_skip, "."), "Nothing was changed.");
  };
  if (is_full && counts.usable == 0 && record_count() > 0) {
    stop(concat("it has no usable row (", counts.rows, " read), but ", record_count(), " active records"),
         "Check that the relation was loaded, with its keys.");
  }
  const std::string& fault = counts.first_fault;
  const std::string first_cause =
      fault.empty() ? "" : concat(" The first cause is: ", fault, fault.ends_with('.') ? "" : ".");
  if (counts.faulty > always_allowed && exceeds(counts.faulty, counts.rows, max_rejected)) {
    stop(concat(counts.faulty, " of its ", counts.rows, " rows are rejected or hold a bad value"),
         concat("Check its columns, mapping and date_order, or raise its max_rejected.", first_cause));
  }
  if (counts.withheld > always_allowed && exceeds(counts.withheld, record_count(), max_rejected)) {
    stop(concat("it would withhold ", counts.withheld, " of its ", record_count(), " records"),
         concat("Check its rules and what it refers to, or raise its max_rejected.", first_cause));
  }
  if (counts.absent > always_allowed && exceeds(counts.absent, record_count(), max_deleted)) {
    stop(concat("it would delete ", counts.absent, " of its ", record_count(), " records"),
         "Check that the extract is complete.");
  }
  for (size_t i = 0; i < counts.blanked.size(); ++i) {
    if (counts.blanked[i] > always_allowed && exceeds(counts.blanked[i], record_count(), max_deleted)) {
      stop(concat("it would blank ", quoted_name(attributes[i]), " in ", counts.blanked[i], " of its ", record_count(),
                  " records"),
           "Check that the extract still fills that column.");
    }
  }
}

}  // namespace er
