#include "match/key_rule.h"

#include "base/text.h"
#include "match/followers.h"
#include "pg/key_text.h"

namespace er::match {
namespace {

std::string keys_argument(const catalog::MatchRule& config) {
  return concat("the keys of rule ", quoted_name(config.name));
}

}  // namespace

KeyRule::KeyRule(Workspace& workspace, const catalog::MatchRule& config, const catalog::Dataset& dataset)
    : KeyedRule(config, dataset),
      parts_(config.keys, store::readable_columns(dataset), {.argument = keys_argument(config)}),
      condition_(config, dataset),
      is_for_review_(config.is_for_review),
      is_case_sensitive_(config.is_case_sensitive),
      most_shared_(config.max_shared),
      blocks_(std::in_place, workspace) {
  refuse_volatile(parts_, keys_argument(config));
  for (size_t i = 0; i < parts_.size(); ++i) {
    canonical_.emplace_back(parts_.result(i),
                            is_case_sensitive_ ? pg::Canonical::Text::tidy : pg::Canonical::Text::folded);
  }
}

void KeyRule::append_keys(pg::RowView record, std::vector<Hash128>& keys) {
  bytes_.clear();
  for (size_t i = 0; i < parts_.size(); ++i) {
    const pg::Value part = parts_.evaluate(i, record);
    if (pg::is_missing(parts_.result(i), part)) return;
    canonical_[i].append(bytes_, part);
  }
  keys.push_back(hash128(bytes_, seed_));
}

std::string KeyRule::key_text(pg::RowView record, const Hash128& /*key*/) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < parts_.size(); ++i) {
    const std::string_view text =
        pg::tidied(pg::Printer(parts_.result(i).type)(parts_.evaluate(i, record).value_or(0)));
    std::string& part = parts.emplace_back(text);
    if (!is_case_sensitive_ && parts_.result(i).is_text) std::ranges::transform(part, part.begin(), pg_ascii_tolower);
  }
  return join(parts);
}

void KeyRule::add_block(std::span<const Node> nodes) {
  for (const Node node : nodes) blocks_.value().add(node);
  blocks_.value().add(no_node);
}

void KeyRule::for_each_block(FunctionRef<void(std::vector<Node>&)> visit) {
  std::vector<Node> nodes;
  blocks_.value().for_each([&](Node node) {
    if (node != no_node) return nodes.push_back(node);
    visit(nodes);
    nodes.clear();
  });
  blocks_.reset();
}

// Pairs are taken in the order of their nodes, as the manual says. Without a condition, a node that has joined an
// earlier one of its block is retired: the earlier node has already tried every link that this one could make.
void KeyRule::link(store::Scope& scope, LinkSink& sink) {
  if (is_for_review_) return raise_doubts(scope, sink);
  Followers followers(scope.size(), condition_.is_set() ? Followers::Skip::own_cluster : Followers::Skip::retired,
                      sink);
  for_each_block([&](std::vector<Node>& nodes) { followers.add_block(nodes); });
  std::vector<Node> joined;
  for (Node a = 0; a < scope.size(); ++a) {
    joined.clear();
    const bool refusals_last = followers.for_each_of(a, [&](Node b) {
      if (condition_.holds(scope, a, b) && sink.link(a, b, {})) joined.push_back(b);
      return true;
    });
    if (!refusals_last || condition_.is_set()) continue;
    for (const Node b : joined) followers.retire(b);
  }
}

void KeyRule::raise_doubts(store::Scope& scope, LinkSink& sink) {
  constexpr size_t most_doubts_of_a_record = 100;  // all of its pairs, under the default max_shared
  Followers followers(scope.size(), Followers::Skip::own_cluster, sink);
  std::vector<bool> is_seen(scope.size());
  for_each_block([&](std::vector<Node>& nodes) {
    if (!condition_.is_set()) {  // one node of each cluster is then enough
      std::erase_if(nodes, [&](Node node) {
        const bool was_seen = is_seen[sink.cluster_of(node)];
        is_seen[sink.cluster_of(node)] = true;
        return was_seen;
      });
      for (const Node node : nodes) is_seen[sink.cluster_of(node)] = false;
    }
    followers.add_block(nodes);
  });
  for (Node a = 0; a < scope.size(); ++a) {
    size_t count = 0;
    followers.for_each_of(a, [&](Node b) {
      if (!condition_.holds(scope, a, b)) return true;
      sink.doubt(a, b, {});
      return ++count < most_doubts_of_a_record;
    });
  }
}

}  // namespace er::match
