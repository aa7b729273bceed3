#include "match/common_keys.h"

#include "base/bytes.h"

namespace er::match {
namespace {

enum CommonColumn : size_t { key_hash, rule_name, value, records };

}  // namespace

CommonKeys::CommonKeys(store::Batch& batch)
    : table_(batch, "er_common_keys",
             {{"key_hash", BYTEAOID}, {"rule", TEXTOID}, {"value", TEXTOID}, {"records", INT8OID}}),
      any_(table_.first(0, {}) != nullptr) {}

const CommonKey* CommonKeys::find(const Hash128& key) {
  if (!any_) return nullptr;
  if (const auto found = known_.find(key); found != known_.end()) return &found->second;
  const Datum bytes = pg::make_text(bytes_of(key));
  const pg::StoredRow* row = table_.first(0, {bytes});
  pfree(DatumGetPointer(bytes));
  if (row == nullptr) return nullptr;
  return &(
      known_[key] = {key, std::string(row->text(rule_name)), std::string(row->text(value)), row->integer(records)});
}

std::optional<int64_t> CommonKeys::count_of(const Hash128& key) {
  const CommonKey* common = find(key);
  return common != nullptr && common->count > 0 ? std::optional(common->count) : std::nullopt;
}

void CommonKeys::note(std::span<const CommonKey> keys) {
  for (const auto& [key, rule, text, count] : keys) {
    // Its holders may spell it differently, and which of them is at hand must not cause a write.
    CommonKey& known = known_[key];
    known = {key, rule, known.text.empty() ? text : known.text, count};
    any_ = true;
  }
}

void CommonKeys::start_over() {
  known_.clear();
  table_.scan([&](const pg::StoredRow& row) {
    if (row.text(key_hash).size() == sizeof(Hash128)) known_[load<Hash128>(row.text(key_hash))].text = row.text(value);
  });
}

void CommonKeys::store() {
  for (const auto& [key, common] : known_) {
    const Datum bytes = pg::make_text(bytes_of(key));
    if (common.count == 0) {
      table_.remove_all(0, {bytes});
    } else {
      table_.put({bytes, pg::make_text(common.rule), pg::make_text(common.text), Int64GetDatum(common.count)});
    }
  }
  table_.sync();
}

}  // namespace er::match
