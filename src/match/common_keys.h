#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/hash.h"
#include "store/versioned_table.h"

namespace er::match {

// The keys that too many records share to mean anything: the rows of `common_keys`.
class CommonKeys {
 public:
  explicit CommonKeys(store::Batch& batch);

  bool any() const { return any_; }

  // How many records share it; nothing if it is not common.
  std::optional<int64_t> count_of(const Hash128& key);

  void add(const Hash128& key, const std::string& rule, const std::string& text, int64_t count);
  void recount(const Hash128& key, int64_t count);
  void remove(const Hash128& key);

  // For a batch that counts every key: only those that it adds will remain.
  void start_over();

  void store();

 private:
  struct Common {
    std::string rule;
    std::string text;
    int64_t count = 0;  // 0 once it is removed
  };

  Common* find(const Hash128& key);

  store::VersionedTable table_;
  bool any_ = false;
  bool starts_over_ = false;
  std::map<Hash128, Common> known_;
};

}  // namespace er::match
