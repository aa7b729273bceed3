#include "match/matcher.h"

#include <set>
#include <tuple>

#include "base/bytes.h"
#include "match/fuzzy/rule.h"
#include "match/key_rule.h"
#include "match/pair_rule.h"
#include "store/stamp.h"

namespace er::match {
namespace {

using store::RecordNo;

struct KeyHolder {
  Node node;
  uint32_t rule;
};

// Review rules come last, when it is known which of their pairs are in one cluster anyway.
int turn_of(const store::ConfigRow& rule) {
  if (rule.text("kind") != "key") return 1;
  return rule.flag("review") ? 2 : 0;
}

}  // namespace

LinkRules compile_link_rules(store::Batch& batch, store::ConfigRows rules) {
  std::ranges::sort(rules, {},
                    [](const store::ConfigRow& rule) { return std::tuple(turn_of(rule), rule.text("rule")); });
  LinkRules compiled;
  for (const store::ConfigRow& rule : rules) {
    const std::string kind = rule.text("kind");
    if (kind == "key") compiled.push_back(std::make_unique<KeyRule>(rule, batch.entity.main_dataset()));
    if (kind == "pairs") compiled.push_back(std::make_unique<PairRule>(batch, rule));
    if (kind == "fuzzy") compiled.push_back(std::make_unique<FuzzyRule>(batch, rule));
  }
  return compiled;
}

Matcher::Matcher(store::Batch& batch, store::Scope& scope)
    : batch_(batch),
      scope_(scope),
      config_(batch.entity.rules("er_match_rules")),
      rules_(compile_link_rules(batch, config_)),
      conflicts_(batch, config_),
      common_(batch),
      nodes_by_key_(std::make_unique<Sorter>(batch.workspace)) {}

void Matcher::refresh(std::span<const std::string> skip_guard) {
  for (const auto& rule : rules_) rule->refresh(scope_, std::ranges::count(skip_guard, rule->name()) > 0);
}

std::string Matcher::stamp() const {
  store::Stamp stamp = store::Stamp::of_this_release();
  stamp.add(config_).add(batch_.entity.main_dataset().attributes);
  std::set<std::string> expressions;
  for (const store::ConfigRow& rule : config_) expressions.insert({rule.text("keys"), rule.text("condition")});
  for (const std::string& expression : expressions) stamp.add_sql(expression);
  for (const auto& rule : rules_) stamp.add(rule->state_stamp());
  return stamp.text();
}

KeyIndex& Matcher::index() {
  if (index_) return *index_;
  const pg::AllocateIn own(memory_);
  return index_.emplace(batch_, stamp());
}

// Recounting a common key takes the versions that were replaced, which are at hand only for this batch.
bool Matcher::can_gather(bool changed_earlier) { return index().is_usable() && !(changed_earlier && common_.any()); }

std::span<const Hash128> Matcher::keys_of(size_t rule, pg::RowView record) {
  keys_.clear();
  if (!scope_.layout().is_active(record)) return keys_;
  key_memory_.reset();
  const pg::AllocateIn scope(key_memory_);
  try {
    rules_[rule]->keys(record, keys_);
  } catch (pg::ServerError& error) {
    error.explain(concat("in rule ", quoted_name(rules_[rule]->name()), ", on record ",
                         quoted_name(scope_.layout().key_of(record)), " of source ",
                         quoted_name(scope_.layout().source_of(record))),
                  "Write the rule so that it copes with every value, or keep such rows out with er.add_check.");
    throw;
  }
  return keys_;
}

void Matcher::note_changes(std::span<const RecordNo> records) {
  changed_ = records;
  for (const RecordNo number : records) {
    const pg::RowView* record = scope_.peek(number);
    for (size_t rule = 0; record != nullptr && rule < rules_.size(); ++rule) {
      for (const Hash128& key : keys_of(rule, *record)) {
        if (!std::ranges::binary_search(index().candidates(key), number)) index().add(key, number);
      }
    }
  }
  index().store_added();
  if (common_.any()) recount_common_keys(records);
}

void Matcher::recount_common_keys(std::span<const RecordNo> records) {
  std::map<Hash128, std::pair<size_t, int64_t>> counts;  // with its rule
  const auto tally = [&](pg::RowView version, int64_t change) {
    for (size_t rule = 0; rule < rules_.size(); ++rule) {
      for (const Hash128& key : keys_of(rule, version)) {
        if (const auto count = common_.count_of(key))
          counts.try_emplace(key, rule, *count).first->second.second += change;
      }
    }
  };
  store::Records& table = scope_.records();
  table.scan_history(batch_.id, [&](const pg::StoredRow& replaced) {
    if (table.batch_of(replaced) != 0 && std::ranges::binary_search(records, scope_.layout().number_of(replaced)))
      tally(replaced, -1);
  });
  for (const RecordNo number : records) {
    const pg::RowView* record = scope_.peek(number);
    if (record != nullptr && table.batch_of(*record) == batch_.id) tally(*record, 1);
  }
  for (const auto& [key, tallied] : counts) {
    const auto [rule, count] = tallied;
    if (count > static_cast<int64_t>(rules_[rule]->most_shared())) {
      common_.recount(key, count);
    } else {
      common_.remove(key);
      for (const RecordNo holder : holders_of(rule, key)) scope_.gather(holder);
    }
  }
}

std::vector<RecordNo> Matcher::holders_of(size_t rule, const Hash128& key) {
  std::vector<RecordNo> holders = index().candidates(key);
  std::erase_if(holders, [&](RecordNo number) {
    const pg::RowView* record = scope_.peek(number);
    return record == nullptr || std::ranges::count(keys_of(rule, *record), key) == 0;
  });
  return holders;
}

// The records that the key could still bring into the scope.
std::vector<RecordNo> Matcher::open_bucket(size_t rule, const Hash128& key, pg::RowView holder) {
  if (common_.count_of(key)) return {};
  const size_t limit = rules_[rule]->most_shared();
  const std::vector<RecordNo>& candidates = index().candidates(key);
  const auto is_gathered = [&](RecordNo number) { return scope_.is_gathered(number); };
  if (candidates.size() <= limit && std::ranges::all_of(candidates, is_gathered)) return {};

  std::vector<RecordNo> holders = holders_of(rule, key);
  if (holders.size() <= limit) return holders;
  // It has just become common, and the links that it made are gone.
  common_.add(key, rules_[rule]->name(), rules_[rule]->key_text(holder, key), std::ssize(holders));
  for (const RecordNo number : holders) scope_.gather(number);
  return {};
}

void Matcher::gather_neighbours(pg::RowView record) {
  const RecordNo number = scope_.layout().number_of(record);
  std::vector<Hash128> keys;
  for (size_t rule = 0; rule < rules_.size(); ++rule) {
    rules_[rule]->gather_partners(scope_, number);
    if (rules_[rule]->knows_all_partners() && !std::ranges::binary_search(changed_, number)) continue;
    const std::span<const Hash128> own = keys_of(rule, record);
    keys.assign(own.begin(), own.end());
    for (const Hash128& key : keys) {
      const auto [bucket, is_new] = ungathered_.try_emplace(key);
      if (is_new) bucket->second = open_bucket(rule, key, record);
      std::erase_if(bucket->second, [&](RecordNo mate) {
        if (!scope_.is_gathered(mate) && rules_[rule]->may_link(record, *scope_.peek(mate))) scope_.gather(mate);
        return scope_.is_gathered(mate);
      });
    }
  }
}

void Matcher::visit(Node node, pg::RowView record) {
  if (!scope_.layout().is_active(record)) return;
  conflicts_.visit(node, record);
  for (size_t rule = 0; rule < rules_.size(); ++rule) {
    const auto keys = rules_[rule]->fills_own_buckets() ? std::span<const Hash128>() : keys_of(rule, record);
    for (const Hash128& key : keys) {
      nodes_by_key_->add(bytes_of(Hash128{big_endian(key.high), key.low}),
                         bytes_of(KeyHolder{node, static_cast<uint32_t>(rule)}));
    }
    rules_[rule]->visit(node, record, keys);
  }
}

// Whether the records in scope that have the key may link.
bool Matcher::admit(size_t rule, const Hash128& key, RecordNo holder, size_t holder_count) {
  if (holder_count < 2) return false;
  if (!scope_.is_everything()) return !common_.count_of(key);
  if (holder_count <= rules_[rule]->most_shared()) return true;
  common_.add(key, rules_[rule]->name(), rules_[rule]->key_text(scope_.record(scope_.node_of(holder)), key),
              static_cast<int64_t>(holder_count));
  return false;
}

void Matcher::fill_buckets(bool rebuilds_index) {
  ungathered_ = {};
  for (size_t rule = 0; rule < rules_.size(); ++rule) buckets_.push_back(std::make_unique<Buckets>(batch_.workspace));
  if (scope_.is_everything()) common_.start_over();
  if (rebuilds_index) index().begin_rebuild(nodes_by_key_->size());

  std::vector<Node> nodes;
  Sorter::Reader reader = nodes_by_key_->read();
  for (bool more = reader.next(); more;) {
    const auto stored_key = load<Hash128>(reader.key());
    const Hash128 key{big_endian(stored_key.high), stored_key.low};
    const uint32_t rule = load<KeyHolder>(reader.payload()).rule;
    for (nodes.clear(); more && load<Hash128>(reader.key()) == stored_key; more = reader.next()) {
      nodes.push_back(load<KeyHolder>(reader.payload()).node);
      if (rebuilds_index) index_->append(key, scope_.number(nodes.back()));
    }
    if (admit(rule, key, scope_.number(nodes.front()), nodes.size())) buckets_[rule]->add(nodes);
  }
  nodes_by_key_.reset();
  for (size_t rule = 0; rule < rules_.size(); ++rule) {
    if (!rules_[rule]->fills_own_buckets()) continue;
    if (rebuilds_index) index_->begin_series(rules_[rule]->key_count());
    rules_[rule]->fill_buckets(scope_, [&](const Hash128& key, std::span<const RecordNo> holders) {
      for (size_t i = 0; rebuilds_index && i < holders.size(); ++i) index_->append(key, holders[i]);
      return admit(rule, key, holders.front(), holders.size());
    });
  }
  if (rebuilds_index) index_->end_rebuild();
  common_.store();
}

void Matcher::link(size_t rule, LinkSink& sink) {
  const auto is_common = [&](const Hash128& key) { return common_.count_of(key).has_value(); };
  pg::explained(concat("in rule ", quoted_name(rules_[rule]->name())), {},
                [&] { rules_[rule]->link(scope_, *buckets_[rule], is_common, sink); });
  buckets_[rule].reset();
}

}  // namespace er::match
