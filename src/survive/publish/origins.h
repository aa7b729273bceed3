#pragma once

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
  std::vector<std::vector<std::pair<std::string, int16_t>>> numbers_;  // for each attribute, those of its rules
};

}  // namespace er::survive
