#include "pg/clock.h"

#include <array>
#include <set>

extern "C" {
#include <nodes/nodeFuncs.h>
#include <parser/parse_coerce.h>
#include <utils/fmgroids.h>
}

namespace er::pg {
namespace {

struct Search {
  bool is_raw;
  FunctionRef<bool(::Node*)> is_wanted;
};

bool walk(::Node* node, void* context) {
#if PG_VERSION_NUM >= 160000
  const auto walker = walk;
#else
  const auto walker = reinterpret_cast<bool (*)()>(reinterpret_cast<void (*)()>(walk));
#endif
  const auto* search = static_cast<Search*>(context);
  if (node == nullptr) return false;
  if (enter([&] { return BoolGetDatum(search->is_wanted(node)); }) != 0) return true;
  return search->is_raw ? raw_expression_tree_walker(node, walker, context)
                        : expression_tree_walker(node, walker, context);
}

bool has_node(::Node* tree, bool is_raw, FunctionRef<bool(::Node*)> is_wanted) {
  Search search{is_raw, is_wanted};
  return call([&] { return walk(tree, &search); });
}

bool is_clock(Oid function, void* /*context*/) {
  return function == F_NOW || function == F_TRANSACTION_TIMESTAMP || function == F_STATEMENT_TIMESTAMP ||
         function == F_AGE_TIMESTAMP || function == F_AGE_TIMESTAMPTZ;
}

}  // namespace

bool holds_times(Oid type) {
  return call([&] {
    for (Oid part = type; OidIsValid(part);) {
      type = getBaseType(part);
      part = type_is_range(type)        ? get_range_subtype(type)
             : type_is_multirange(type) ? get_multirange_range(type)
                                        : get_element_type(type);
    }
    return TypeCategory(type) == TYPCATEGORY_DATETIME;
  });
}

bool names_a_moving_time(std::string_view text) {
  if (std::ranges::none_of(text, [](char letter) { return letter >= 'A'; })) return false;
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), pg_ascii_tolower);
  return std::ranges::any_of(std::array{"now", "today", "tomorrow", "yesterday"},
                             [&](const char* word) { return lower.find(word) != std::string::npos; });
}

bool calls_clock(::Node* expression) {
  return has_node(expression, false, [](::Node* node) {
    return node->type == T_SQLValueFunction || call([&] { return check_functions_in_node(node, is_clock, nullptr); });
  });
}

// Analysis reads such a literal at once, and leaves only its place in the text to know it by.
bool has_moving_literal(::Node* raw, ::Node* typed) {
  std::set<int> places;
  has_node(raw, true, [&](::Node* node) {
    const auto* literal = reinterpret_cast<A_Const*>(node);
    if (node->type == T_A_Const && !literal->isnull && literal->val.node.type == T_String &&
        names_a_moving_time(literal->val.sval.sval))
      places.insert(literal->location);
    return false;
  });
  return has_node(typed, false, [&](::Node* node) {
    // The literal may also be a text that is cast when the expression runs.
    ::Node* value = node;
    if (node->type == T_CoerceViaIO) value = reinterpret_cast<::Node*>(reinterpret_cast<CoerceViaIO*>(node)->arg);
    return value->type == T_Const && places.contains(reinterpret_cast<Const*>(value)->location) &&
           holds_times(call([&] { return exprType(node); }));
  });
}

}  // namespace er::pg
