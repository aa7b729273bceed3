#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace er::quality {

// What tells a row from all others of its entity.
struct RowName {
  auto operator<=>(const RowName&) const = default;

  std::string_view dataset;
  std::string_view source;
  std::string_view key;
};

// Numbers names densely, in the order in which they come, in little more room than their text.
class RowNumbers {
 public:
  RowNumbers() = default;
  RowNumbers(const RowNumbers&) = delete;
  RowNumbers& operator=(const RowNumbers&) = delete;

  uint32_t number_of(const RowName& name);
  std::optional<uint32_t> find(const RowName& name);

  // Valid until the next call of either of those.
  RowName name_of(uint32_t number) const;

 private:
  struct Entry {
    uint32_t number;
    uint32_t hash;
  };
  struct Hash {
    size_t operator()(const Entry& entry) const { return entry.hash; }
  };
  struct Equal {
    bool operator()(const Entry& a, const Entry& b) const {
      return names->text_of(a.number) == names->text_of(b.number);
    }

    const RowNumbers* names;
  };

  // Writes the name where the next one goes.
  Entry propose(const RowName& name);
  std::string_view text_of(uint32_t number) const;

  std::string texts_;
  std::vector<size_t> starts_{0};
  boost::unordered_flat_set<Entry, Hash, Equal> entries_{0, Hash(), Equal{this}};
};

}  // namespace er::quality
