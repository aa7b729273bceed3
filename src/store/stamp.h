#pragma once

#include <string>
#include <string_view>

#include "store/config_row.h"

namespace er::store {

// Stands for the configuration that some data was made under; when it differs, the data is made again.
class Stamp {
 public:
  Stamp& add(std::string_view text);
  Stamp& add(const pg::Columns& columns);
  Stamp& add(const ConfigRows& rows);  // in any order
  std::string text() const;

 private:
  std::string content_;
};

}  // namespace er::store
