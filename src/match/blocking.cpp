#include "match/blocking.h"

#include "base/bytes.h"
#include "match/conflict_rules.h"

namespace er::match {
namespace {

using store::RecordNo;

struct KeyHolder {
  Node node;
  uint32_t rule;
};

// Visits each key with its rule and the nodes that have it.
void for_each_key(Sorter& holders, FunctionRef<void(const Hash128&, uint32_t, std::span<const Node>)> visit) {
  std::vector<Node> nodes;
  Sorter::Reader reader = holders.read();
  for (bool more = reader.next(); more; nodes.clear()) {
    const auto key = load<Hash128>(reader.key());
    const uint32_t rule = load<KeyHolder>(reader.payload()).rule;
    for (; more && load<Hash128>(reader.key()) == key; more = reader.next())
      nodes.push_back(load<KeyHolder>(reader.payload()).node);
    visit({big_endian(key.high), key.low}, rule, nodes);
  }
}

}  // namespace

Blocking form_blocks(const store::View& view, const Matcher& matcher, store::Scope& scope, Extent extent,
                     CommonKeys& common) {
  const bool takes_everything = extent != Extent::gathered;
  const bool lists_keys = extent == Extent::everything_and_list_keys;
  const auto key_rules = matcher.rules_of<KeyRule>();
  const auto fuzzy_rules = matcher.rules_of<FuzzyRule>();
  ConflictRules conflicts(view, matcher.config());
  std::optional<Sorter> holders(std::in_place, view.workspace);
  const auto visit = [&](Node node, pg::RowView record) {
    if (!scope.layout().is_active(record)) return;
    conflicts.visit(node, record);
    for (uint32_t rule = 0; rule < key_rules.size(); ++rule) {
      for (const Hash128& key : key_rules[rule]->keys_of(record))
        holders->add(bytes_of(Hash128{big_endian(key.high), key.low}), bytes_of(KeyHolder{node, rule}));
    }
    for (FuzzyRule* rule : fuzzy_rules) rule->add_record(record);
  };
  takes_everything ? scope.seal_with_everything(visit) : scope.seal(visit);

  if (takes_everything) common.start_over();
  Blocking found;
  const auto may_link = [&](KeyedRule& rule, const Hash128& key, RecordNo holder, size_t count) {
    if (count < 2) return false;
    if (!takes_everything) return !common.count_of(key);
    if (count <= rule.most_shared()) return true;
    common.note({key, rule.name(), rule.key_text(scope.existing_record(holder), key), static_cast<int64_t>(count)});
    return false;
  };
  const auto list_key = [&](const Hash128& key, RecordNo holder) {
    if (lists_keys) found.all_keys.back().add(KeyIndex::entry_of(key, holder));
  };
  if (lists_keys) found.all_keys.emplace_back(view.workspace);
  for_each_key(*holders, [&](const Hash128& key, uint32_t rule, std::span<const Node> nodes) {
    for (const Node node : nodes) list_key(key, scope.number(node));
    if (may_link(*key_rules[rule], key, scope.number(nodes.front()), nodes.size())) key_rules[rule]->add_block(nodes);
  });
  holders.reset();
  for (FuzzyRule* rule : fuzzy_rules) {
    if (lists_keys) found.all_keys.emplace_back(view.workspace);
    rule->score_blocks(scope, [&](const Hash128& key, std::span<const RecordNo> records) {
      for (const RecordNo record : records) list_key(key, record);
      return may_link(*rule, key, records.front(), records.size());
    });
  }
  found.conflict_values = conflicts.number_values(scope.size());
  return found;
}

}  // namespace er::match
