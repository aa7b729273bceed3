// A model as people read it: the rows of match_model.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "match/fuzzy/model.h"

namespace er::fuzzy {

struct ModelLine {
  std::string item;
  std::optional<std::string> value = {};
  std::optional<std::string> attribute = {};
  std::optional<std::string> level = {};
  std::optional<double> m = {};
  std::optional<double> u = {};
  std::optional<double> weight = {};  // in bits
};

std::vector<ModelLine> lines_of(const Model& model);

}  // namespace er::fuzzy
