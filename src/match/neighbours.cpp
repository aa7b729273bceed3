#include "match/neighbours.h"

namespace er::match {

using store::RecordNo;

Neighbours::Neighbours(const Matcher& matcher, store::Scope& scope, KeyIndex& index, CommonKeys& common,
                       std::span<const RecordNo> changed)
    : scope_(scope),
      index_(index),
      common_(common),
      changed_(changed),
      keyed_rules_(matcher.rules_of<KeyedRule>()),
      partners_(matcher.rules_of<Partners>()) {
  find_new_keys();
  recount_common_keys();
}

void Neighbours::find_new_keys() {
  for (const RecordNo number : changed_) {
    const auto record = scope_.peek(number);
    if (!record) continue;
    for (KeyedRule* rule : keyed_rules_) {
      for (const Hash128& key : rule->keys_of(*record)) {
        if (!std::ranges::binary_search(index_.candidates(key), number))
          new_keys_.push_back(KeyIndex::entry_of(key, number));
      }
    }
  }
  std::ranges::sort(new_keys_);
}

// Counts what this batch has changed, and gathers the holders of the keys that are no longer common.
void Neighbours::recount_common_keys() {
  if (!common_.any()) return;
  std::map<Hash128, std::pair<KeyedRule*, int64_t>> counts;
  const auto tally = [&](pg::RowView version, int64_t change) {
    for (KeyedRule* rule : keyed_rules_) {
      for (const Hash128& key : rule->keys_of(version)) {
        if (const auto count = common_.count_of(key))
          counts.try_emplace(key, rule, *count).first->second.second += change;
      }
    }
  };
  store::Records& table = scope_.records();
  const int64_t batch_id = table.view.batch_id;
  table.scan_history(batch_id, batch_id, [&](const pg::StoredRow& replaced) {
    if (table.batch_of(replaced) != 0 && std::ranges::binary_search(changed_, scope_.layout().number_of(replaced)))
      tally(replaced, -1);
  });
  for (const RecordNo number : changed_) {
    if (const auto record = scope_.peek(number); record && table.batch_of(*record) == batch_id) tally(*record, 1);
  }
  for (const auto& [key, tallied] : counts) {
    const auto [rule, count] = tallied;
    const bool is_common = count > static_cast<int64_t>(rule->most_shared());
    common_.note({key, rule->name(), {}, is_common ? count : 0});
    if (is_common) continue;
    for (const RecordNo holder : holders_of(*rule, key)) scope_.gather(holder);
  }
}

std::vector<RecordNo> Neighbours::holders_of(KeyedRule& rule, const Hash128& key) {
  std::vector<RecordNo> holders = index_.candidates(key, new_keys_);
  std::erase_if(holders, [&](RecordNo number) {
    const auto record = scope_.peek(number);
    return !record || std::ranges::count(rule.keys_of(*record), key) == 0;
  });
  return holders;
}

bool Neighbours::may_bring_more(const KeyedRule& rule, const Hash128& key) {
  if (common_.count_of(key)) return false;
  const std::vector<RecordNo>& candidates = index_.candidates(key, new_keys_);
  return candidates.size() > rule.most_shared() ||
         !std::ranges::all_of(candidates, [&](RecordNo number) { return scope_.is_gathered(number); });
}

void Neighbours::gather_around(pg::RowView record) {
  const RecordNo number = scope_.layout().number_of(record);
  for (Partners* partners : partners_) partners->gather(scope_, number);
  std::vector<Hash128> keys;
  for (KeyedRule* rule : keyed_rules_) {
    // A rule that stores its pairs between clusters has named all that an unchanged record may link with.
    if (dynamic_cast<Partners*>(rule) != nullptr && !std::ranges::binary_search(changed_, number)) continue;
    keys = rule->keys_of(record);
    for (const Hash128& key : keys) {
      const auto [entry, is_new] = ungathered_.try_emplace(key);
      std::vector<RecordNo>& mates = entry->second;
      if (is_new && may_bring_more(*rule, key)) mates = holders_of(*rule, key);
      // The links that a key made are gone once it is common, so all its holders must be looked at again.
      const bool is_common = mates.size() > rule->most_shared();
      if (is_common) common_.note({key, rule->name(), rule->key_text(record, key), std::ssize(mates)});
      std::erase_if(mates, [&](RecordNo mate) {
        if (!scope_.is_gathered(mate) && (is_common || rule->may_link(record, scope_.existing_record(mate))))
          scope_.gather(mate);
        return scope_.is_gathered(mate);
      });
    }
  }
}

}  // namespace er::match
