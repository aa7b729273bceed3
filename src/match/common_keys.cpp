#include "match/common_keys.h"

#include "base/bytes.h"
#include "store/edits.h"

namespace er::match {

using store::tables;

CommonKeys::CommonKeys(const store::View& view)
    : table_(view, tables.common_keys), any_(table_.first(tables.common_keys.by_hash, {}) != nullptr) {}

std::optional<int64_t> CommonKeys::count_of(const Hash128& key) {
  if (!any_) return std::nullopt;
  auto found = known_.find(key);
  if (found == known_.end()) {
    const auto& table = tables.common_keys;
    const Datum bytes = pg::make_text(bytes_of(key));
    const pg::StoredRow* row = table_.first(table.by_hash, {bytes});
    pfree(DatumGetPointer(bytes));
    if (row == nullptr) return std::nullopt;
    found = known_
                .emplace(key, CommonKey{key, std::string(row->text(table.rule)), std::string(row->text(table.value)),
                                        row->integer(table.holders)})
                .first;
  }
  return found->second.count > 0 ? std::optional(found->second.count) : std::nullopt;
}

void CommonKeys::note(const CommonKey& common) {
  // Records may spell one key differently. The stored spelling stays, so that the row is not rewritten.
  CommonKey& known = known_[common.key];
  known = {common.key, common.rule, known.text.empty() ? common.text : known.text, common.count};
  any_ = true;
}

void CommonKeys::start_over() {
  known_.clear();
  table_.scan([&](const pg::StoredRow& row) {
    known_[load<Hash128>(row.text(tables.common_keys.key_hash))].text = row.text(tables.common_keys.value);
  });
}

std::vector<CommonKey> CommonKeys::known() const {
  std::vector<CommonKey> keys;
  for (const auto& [key, common] : known_) keys.emplace_back(common).key = key;
  return keys;
}

void store_common_keys(const store::View& view, store::Output& output, std::span<const CommonKey> keys) {
  if (keys.empty()) return;
  store::TableView table(view, tables.common_keys);
  store::Edits edits(table, output);
  for (const CommonKey& common : keys) {
    const Datum bytes = pg::make_text(bytes_of(common.key));
    if (common.count == 0) {
      edits.remove_all(tables.common_keys.by_hash, {bytes});
    } else {
      edits.put({bytes, pg::make_text(common.rule), pg::make_text(common.text), Int64GetDatum(common.count)});
    }
  }
  edits.finish();
}

}  // namespace er::match
