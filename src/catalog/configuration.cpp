#include "catalog/configuration.h"

#include <algorithm>

#include "base/text.h"

namespace er::catalog {

std::string Feed::description() const {
  return concat("source ", quoted_name(source),
                dataset->is_child() ? concat(" (dataset ", quoted_name(dataset->name), ")") : "");
}

const Dataset& Configuration::dataset(std::string_view name) const {
  std::vector<std::string> known;
  for (const Dataset& dataset : datasets) {
    if (dataset.name == name) return dataset;
    if (dataset.is_child()) known.push_back(dataset.name);
  }
  throw Error(sqlstate::undefined_object, concat("entity ", quoted_name(entity), " has no dataset ", quoted_name(name)),
              suggest(name, known, "datasets"));
}

const Source& Configuration::source(std::string_view name) const {
  const auto found = std::ranges::lower_bound(sources, name, {}, &Source::name);
  if (found != sources.end() && found->name == name) return *found;
  throw Error(sqlstate::undefined_object, concat("entity ", quoted_name(entity), " has no source ", quoted_name(name)),
              suggest(name, source_names(), "sources"));
}

std::vector<std::string> Configuration::source_names() const {
  std::vector<std::string> names(sources.size());
  std::ranges::transform(sources, names.begin(), &Source::name);
  return names;
}

Survivorship Configuration::survivorship_of(const Dataset& dataset) const {
  for (const Survivorship& given : survivorship) {
    if (given.ruleset == enabled_ruleset && given.dataset == &dataset) return given;
  }
  Survivorship by_default{};
  by_default.dataset = &dataset;
  return by_default;
}

}  // namespace er::catalog
