#include "store/progress.h"

extern "C" {
#include <utils/backend_status.h>
#include <utils/guc.h>
}

namespace er::store {

Progress::~Progress() {
  if (!step_.empty()) pgstat_report_appname(application_name);  // it cannot fail, and no abort would do it
}

void Progress::begin(std::string step, uint64_t count) {
  step_ = std::move(step);
  count_ = count;
  show();
}

void Progress::show() const { pgstat_report_appname(concat("er ", schema_, " ", count_, " ", step_).c_str()); }

}  // namespace er::store
