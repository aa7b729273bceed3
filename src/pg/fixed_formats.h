#pragma once

#include <tuple>

#include "pg/server.h"

namespace er::pg {

// While it lives, values are written and times reckoned as under LocalSettings::pin_formats. That takes microseconds,
// too long for each group of an aggregate, so this swaps the server's variables and leaves its settings alone.
class FixedFormats {
 public:
  FixedFormats();
  FixedFormats(const FixedFormats&) = delete;
  FixedFormats& operator=(const FixedFormats&) = delete;
  ~FixedFormats();

 private:
  std::tuple<int, int, int, int, pg_tz*> saved_;
};

}  // namespace er::pg
