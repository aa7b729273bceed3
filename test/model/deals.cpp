#include "model/deals.h"

#include "model/checker.h"

namespace er::test {

Deals::Deals(Hub& hub) : hub_(hub) {
  hub_.change(R"(
    CALL er.create_entity('d', 'feed.deals', exclude => 'id');
    CALL er.add_source('d', 'deals', 'feed.deals', 'id');
    CALL er.add_reference('d', 'owner', 'owner', 'm', target_source => 'a'))");
}

void Deals::land(const std::string& key, const Value& owner) {
  if (landing_.erase(key) > 0) hub_.unland("deals", key);
  if (!owner) return;
  landing_[key] = *owner;
  hub_.change(concat("INSERT INTO feed.deals VALUES (", literal(key), ", ", literal(owner), ")"));
}

void Deals::run(const std::map<Key, Id>& xref) {
  const Owners before = history_.empty() ? Owners() : history_.back().second.last_good;
  Outcome outcome;
  for (const auto& [key, owner] : landing_) {
    const bool is_good = xref.contains({"a", owner});
    if (!is_good) outcome.rejects.insert(key);
    if (!is_good && !before.contains(key)) continue;
    const std::string& kept = outcome.last_good[key] = is_good ? owner : before.at(key);
    if (xref.contains({"a", kept})) outcome.published.insert(line_of({key, kept, text_of(xref.at({"a", kept}))}));
  }
  hub_.change("CALL er.run('d', skip_guard => 'deals')");
  finish(outcome);
  require_equal(hub_.table("SELECT * FROM er.verify('d')"), {}, "er.verify of the deals");
}

void Deals::roll_back(size_t position) {
  const auto [batch, outcome] = history_.at(position);
  hub_.change(concat("CALL er.rollback('d', ", batch, ")"));
  finish(outcome);
}

void Deals::finish(const Outcome& outcome) {
  require_equal(
      hub_.table("SELECT source_key, owner, owner_global_id FROM d.golden FULL JOIN d.xref USING (global_id)"),
      outcome.published, "d.golden");
  require_equal(hub_.table("SELECT DISTINCT source_key FROM d.rejects"), outcome.rejects, "d.rejects");
  history_.emplace_back(hub_.value("SELECT max(batch_id) FROM d.batches"), outcome);
}

}  // namespace er::test
