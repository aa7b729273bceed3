#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/hash.h"
#include "store/output.h"

namespace er::match {

struct CommonKey {
  Hash128 key;
  std::string rule;
  std::string text;
  int64_t count = 0;  // of its records; 0 once it is no longer common
};

// The keys that too many records share to mean anything: the rows of `common_keys`.
class CommonKeys {
 public:
  explicit CommonKeys(const store::View& view);

  bool any() const { return any_; }

  // How many records share it; nothing if it is not common.
  std::optional<int64_t> count_of(const Hash128& key);

  void note(const CommonKey& common);

  // For a batch that counts every key: only those that it notes will remain.
  void start_over();

  // The keys that were read or noted.
  std::vector<CommonKey> known() const;

 private:
  store::TableView table_;
  bool any_ = false;
  std::map<Hash128, CommonKey> known_;
};

void store_common_keys(const store::View& view, store::Output& output, std::span<const CommonKey> keys);

}  // namespace er::match
