#pragma once

#include <map>
#include <string>
#include <vector>

#include "store/output.h"

namespace er::survive {

// Numbers each pair of an attribute and a rule, so that a value's lineage is two small integers.
class Origins {
 public:
  Origins(const store::View& view, const catalog::Dataset& dataset);

  int16_t number_of(size_t attribute, std::string_view rule, store::Output& output);

 private:
  const catalog::Dataset& dataset_;
  std::vector<std::map<std::string, int16_t, std::less<>>> numbers_;  // by attribute and rule
};

}  // namespace er::survive
