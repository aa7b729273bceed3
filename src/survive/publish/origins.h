#pragma once

#include <map>
#include <string>
#include <utility>

#include "store/batch.h"

namespace er::survive {

// Numbers each pair of an attribute and a rule, so that a value's lineage is two small integers.
class Origins {
 public:
  Origins(store::Batch& batch, const std::string& dataset);

  int16_t number_of(const std::string& attribute, const std::string& rule);

 private:
  store::Batch& batch_;
  std::string dataset_;
  std::map<std::pair<std::string, std::string>, int16_t> numbers_;
};

}  // namespace er::survive
