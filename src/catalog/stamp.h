#pragma once

#include <string>
#include <string_view>

#include "catalog/configuration.h"

namespace er::catalog {

// Stands for all that some stored data was made under. When the stamp differs, the data is made again.
class Stamp {
 public:
  // A stamp that differs for each release of this extension and of ICU, whose code computes the data.
  static Stamp of_this_release();

  Stamp& add(std::string_view text);
  Stamp& add_sql(std::string_view sql);    // with the definitions of what it names
  Stamp& add(const pg::Columns& columns);  // with the definitions of their types
  template <std::derived_from<Setting> Item>
  Stamp& add(const std::vector<Item>& settings) {
    for (const Setting& setting : settings) add(setting.content);
    return add("");
  }
  std::string text() const;

 private:
  std::string content_;
};

}  // namespace er::catalog
