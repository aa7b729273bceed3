#include "match/key_rule.h"

#include <set>

#include "base/interrupt.h"
#include "base/text.h"
#include "pg/key_text.h"

namespace er::match {
namespace {

std::string keys_argument(const store::ConfigRow& config) {
  return concat("the keys of rule ", quoted_name(config.text("rule")));
}

}  // namespace

KeyRule::KeyRule(const store::ConfigRow& config, const store::Dataset& dataset)
    : LinkRule(config),
      parts_(config.text("keys"), store::readable_columns(dataset), {.argument = keys_argument(config)}),
      condition_(config, dataset),
      is_for_review_(config.flag("review")),
      is_case_sensitive_(config.flag("case_sensitive")),
      most_shared_(config.integer("max_shared")),
      seed_(hash64(name())) {
  refuse_volatile(parts_, keys_argument(config));
  for (size_t i = 0; i < parts_.size(); ++i) {
    canonical_.emplace_back(parts_.result(i),
                            is_case_sensitive_ ? pg::Canonical::Text::tidy : pg::Canonical::Text::folded);
  }
}

void KeyRule::keys(pg::RowView record, std::vector<Hash128>& keys) {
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

// Pairs are taken in the order of their nodes, as the contract says, but few need trying: once a node has joined an
// earlier one of its bucket, each link that it could make has been made by that one, or refused for good.
void KeyRule::link(store::Scope& scope, Buckets& buckets, IsCommon /*is_common*/, LinkSink& sink) {
  if (is_for_review_) return buckets.for_each([&](std::span<const Node> bucket) { raise_doubts(scope, bucket, sink); });

  std::vector<Node> next(scope.size(), no_node);
  buckets.for_each([&](std::span<const Node> bucket) {
    for (size_t i = 1; i < bucket.size(); ++i) next[bucket[i - 1]] = bucket[i];
  });
  for (Node a = 0; a < scope.size(); ++a) {
    for (Node previous = a; next[previous] != no_node;) {
      check_interrupts();
      const Node b = next[previous];
      if (condition_.is_set()) {
        if (sink.cluster_of(a) != sink.cluster_of(b) && condition_.holds(scope, a, b)) sink.link(a, b, {});
        previous = b;
      } else if (sink.link(a, b, {})) {
        next[previous] = std::exchange(next[b], no_node);
      } else {
        previous = b;
      }
    }
  }
}

void KeyRule::raise_doubts(store::Scope& scope, std::span<const Node> bucket, LinkSink& sink) {
  // Without a condition, a cluster's first node speaks for it.
  std::vector<Node> nodes;
  std::set<Node> clusters;
  std::ranges::copy_if(bucket, std::back_inserter(nodes),
                       [&](Node node) { return condition_.is_set() || clusters.insert(sink.cluster_of(node)).second; });
  for (auto a = nodes.begin(); a != nodes.end(); ++a) {
    for (auto b = a + 1; b != nodes.end(); ++b) {
      check_interrupts();
      if (sink.cluster_of(*a) != sink.cluster_of(*b) && condition_.holds(scope, *a, *b)) sink.doubt(*a, *b, {});
    }
  }
}

}  // namespace er::match
