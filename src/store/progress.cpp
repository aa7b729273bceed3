#include "store/progress.h"

#include <array>

extern "C" {
#include <utils/backend_status.h>
#include <utils/guc.h>
}

namespace er::store {

Progress::~Progress() {
  if (is_shown_) pgstat_report_appname(application_name);  // it cannot fail, and no abort would do it
}

void Progress::begin(std::string step, uint64_t count) {
  step_ = std::move(step);
  count_ = count;
  show();
}

void Progress::interrupt_with(std::string step, FunctionRef<void()> work) {
  std::string earlier_step = step_;
  const uint64_t earlier_count = count_;
  begin(std::move(step));
  work();
  begin(std::move(earlier_step), earlier_count);
}

void Progress::show() {
  if (is_muted_) return;
  std::array<char, 2 * NAMEDATALEN> name{};  // the server cuts it between two characters
  snprintf(name.data(), name.size(), "er %u " UINT64_FORMAT " %s", schema_, static_cast<uint64>(count_), step_.c_str());
  pgstat_report_appname(name.data());
  is_shown_ = true;
}

}  // namespace er::store
