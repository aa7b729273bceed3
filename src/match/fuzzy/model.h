#pragma once

#include <optional>
#include <string>
#include <vector>

#include "match/fuzzy/frequencies.h"
#include "match/fuzzy/settings.h"
#include "match/fuzzy/weights.h"

namespace er::fuzzy {

// All that training yields. Given this, a record's keys depend on that record alone, and a score on its pair alone.
struct Model {
  // Nothing if `packed` is not a model of these settings' fields.
  static std::optional<Model> unpack(std::string_view packed, const Settings& settings);
  std::string pack() const;

  void set_thresholds(const Settings& settings);

  // The odds of a match, in bits. The records have their rarities set.
  float weigh(const Record& a, const Record& b) const;

  // The same field by field: "prior -18.8; last_name exact +11.2; dob typo +3.4".
  std::string explain(const Record& a, const Record& b) const;

  RuleFields fields;
  uint64_t records = 0;          // that it was trained on
  uint64_t telling_records = 0;  // the same, counting at most a few copies of identical records
  Frequencies frequencies;
  Weights weights;
  std::vector<BlockRule> blocks;
  uint64_t max_block = 0;
  double valley = 0;  // the threshold that the data suggests
  double merge_at = 0;
  double review_at = 0;
};

}  // namespace er::fuzzy
