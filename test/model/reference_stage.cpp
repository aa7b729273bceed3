#include <algorithm>

#include "model/reference.h"

namespace er::test {
namespace {

struct Judge {
  // The values after casts and cleansers; none if the row is kept out.
  std::optional<Values> cleansed(Values values, const std::string& source) const {
    if (values[tax] == bad_number) {
      if (world.sources.at(source).rejects_bad_values) return std::nullopt;
      values[tax].reset();
    }
    if (values[name] == " ") values[name].reset();
    if (rules.cuts_names && values[name]) values[name] = values[name]->substr(0, 2);
    if (rules.refused_seen && values[seen] == rules.refused_seen) return std::nullopt;
    const bool needs_boss = world.reference && !world.reference->only_warns && values[boss];
    if (needs_boss && standing && !standing->contains(world.reference->target(source, *values[boss])))
      return std::nullopt;
    return values;
  }

  const World& world;
  QualityRules rules;
  std::optional<Group> standing = {};  // the records that may be referred to; at first, any
};

int latest_version(const std::vector<Incoming>& rows) { return std::ranges::max(rows, {}, &Incoming::version).version; }

// The rows that are left to choose from, of those that came and those that were rejected before.
std::vector<Incoming> candidates(std::vector<Incoming> rows, std::vector<Incoming> rejected, const Source& source,
                                 const Record* stored) {
  const bool is_ordered = source.is_delta && source.has_sequence;
  const auto is_stale = [&](const Incoming& row) { return is_ordered && stored && row.version < stored->version; };
  std::erase_if(rows, is_stale);
  std::erase_if(rejected, [&](const Incoming& row) {
    return is_stale(row) || (!rows.empty() && (!is_ordered || row.version <= latest_version(rows)));
  });
  rows.insert(rows.end(), rejected.begin(), rejected.end());
  return rows;
}

void load(State& state, const Judge& judge, const Key& key, const std::vector<Incoming>& incoming) {
  const Source& source = judge.world.sources.at(key.source);
  Record* stored = state.records.contains(key) ? &state.records.at(key) : nullptr;
  const std::vector<Incoming> rows = candidates(incoming, state.rejects[key], source, stored);
  if (!rows.empty() || !incoming.empty()) state.rejects.erase(key);
  if (rows.empty()) return;

  const Incoming row = std::ranges::max(rows, {}, &Incoming::version);
  const auto contradicts = [&](const Incoming& other) { return other.version == row.version && other != row; };
  const std::optional<Values> values = judge.cleansed(row.values, key.source);
  if (std::ranges::any_of(rows, contradicts)) {
    state.rejects[key] = rows;
  } else if (!values) {
    state.rejects[key] = {row};
  } else if (row.gone && stored != nullptr) {
    stored->state = Record::deleted;
    stored->version = row.version;
  } else {
    // The delete of an unknown key is kept too, so that an older row cannot bring it to life.
    state.records[key] = {row.values, *values, row.version, row.gone ? Record::deleted : Record::active};
  }
}

// A record's last good version must pass today's rules.
void judge_again(State& state, const Judge& judge, const Key& key, Record& record) {
  const std::optional<Values> values = judge.cleansed(record.raw, key.source);
  record.values = values.value_or(record.values);
  record.state = values ? Record::active : Record::withheld;
  if (!values) state.rejects.try_emplace(key, std::vector<Incoming>{{record.raw, record.version}});
}

// A child row is rejected, and so keeps its last good version, unless its parent is in good order.
void stage_addresses(State& state, const World& world, const std::string& source_name, bool is_read) {
  const Source& source = world.sources.at(source_name);
  const auto is_its_own = [&](const auto& row) { return row.first.source == source_name; };
  if (is_read || source.is_dropped) {
    std::erase_if(state.waiting_addresses, is_its_own);
    std::erase_if(state.addresses, [&](const auto& row) {
      return is_its_own(row) && (source.is_dropped || !source.addresses.contains(row.first.key));
    });
  }
  for (const auto& [key, address] : is_read ? source.addresses : decltype(source.addresses)()) {
    const auto stored = state.addresses.find({source_name, key});
    const bool is_new = stored == state.addresses.end() || stored->second != address;
    if (is_new && !world.erased.contains({source_name, address.owner}))
      state.waiting_addresses[{source_name, key}] = address;
  }
  for (const auto& [key, address] : std::map(state.waiting_addresses)) {
    const Key owner{key.source, address.owner};
    const auto parent = state.records.find(owner);
    if (key.source != source_name || parent == state.records.end() || parent->second.state != Record::active ||
        state.rejects.contains(owner)) {
      continue;
    }
    state.addresses[key] = address;
    state.waiting_addresses.erase(key);
  }
}

void stage_source(State& state, const Judge& judge, const std::string& source_name, bool is_asked_for) {
  const World& world = judge.world;
  const Source& source = world.sources.at(source_name);
  const bool is_read = is_asked_for && source.is_enabled && !source.is_dropped;
  const bool infers_deletes = source.is_dropped || (is_read && !source.is_delta && source.delete_mode != "ignore");
  if (infers_deletes) std::erase_if(state.rejects, [&](const auto& row) { return row.first.source == source_name; });

  auto landing = is_read ? source.landing : decltype(source.landing)();
  for (const auto& [key, rows] : state.rejects) {
    if (key.source == source_name) landing.try_emplace(key.key);
  }
  for (const auto& [key, rows] : landing) {
    if (!world.erased.contains({source_name, key})) load(state, judge, {source_name, key}, rows);
  }
  for (auto& [key, record] : state.records) {
    if (key.source != source_name) continue;
    if (infers_deletes && !landing.contains(key.key)) record.state = Record::deleted;
    if (record.state != Record::deleted) judge_again(state, judge, key, record);
  }
  stage_addresses(state, world, source_name, is_read);
}

}  // namespace

// All rows start accepted. Each round keeps out those that refer to a record which the round before has lost.
void stage(State& state, const World& world, const std::set<std::string>& asked_for) {
  const State before = state;
  for (Judge judge{world, state.quality};; state = before) {
    for (const auto& [source_name, source] : world.sources) {
      stage_source(state, judge, source_name, asked_for.contains(source_name));
    }
    Group standing;
    for (const auto& [key, record] : state.records) {
      if (record.state == Record::active) standing.insert(key);
    }
    if (!world.reference || judge.standing == standing) break;
    judge.standing = standing;
  }

  for (auto& [key, record] : state.records) {
    const Value& boss_key = record.values[boss];
    const auto target = world.reference && boss_key ? state.records.find(world.reference->target(key.source, *boss_key))
                                                    : state.records.find(key);
    record.lacks_boss = target == state.records.end() || target->second.state != Record::active;
  }
}

bool State::is_active(const Key& key) const {
  const auto record = records.find(key);
  return record != records.end() && record->second.state == Record::active &&
         std::ranges::none_of(decisions, [&](const Decision& decision) { return decision.withheld.contains(key); });
}

}  // namespace er::test
