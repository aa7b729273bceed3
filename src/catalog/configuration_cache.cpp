
#include <algorithm>
#include <map>

#include "base/hash.h"
#include "catalog/entity.h"
#include "pg/table.h"

namespace er::catalog {
namespace {

// A row of a configuration table.
struct Cells {
  std::string text(size_t column) const { return std::string(row.text(column)); }
  std::optional<std::string> optional_text(size_t column) const {
    return row[column] ? std::optional(text(column)) : std::nullopt;
  }
  std::optional<int64_t> optional_integer(size_t column) const {
    return row[column] ? std::optional(row.integer(column)) : std::nullopt;
  }
  std::optional<double> optional_real(size_t column) const {
    return row[column] ? std::optional(row.real(column)) : std::nullopt;
  }

  // The enumerators are in the order of the column's choices. NULL gives the first.
  template <typename Enum>
  Enum choice(size_t column) const {
    const std::vector<std::string>& choices = format.columns[column].choices;
    return static_cast<Enum>(row[column] ? std::ranges::find(choices, row.text(column)) - choices.begin() : 0);
  }

  Setting setting() const {
    const size_t first = columns.front().name == "ruleset" ? 1 : 0;
    Setting setting;
    pg::pack(std::span(columns).subspan(first), row.from(first), setting.content);
    return setting;
  }

  const TableFormat& format;
  const pg::Columns& columns;
  pg::RowView row;
};

// Makes an item of each row, and sorts them.
template <typename Order, typename Make>
auto read_all(const Entity& entity, const TableFormat& format, Order order, Make make) {
  std::vector<std::invoke_result_t<Make, const Cells&>> items;
  const auto table = entity.open(format);
  table->scan([&](const pg::StoredRow& row) { items.push_back(make(Cells{format, table->columns(), row})); });
  std::ranges::sort(items, {}, order);
  return items;
}

std::vector<Dataset> read_datasets(const Entity& entity) {
  const auto& table = tables.datasets;
  std::vector<Dataset> datasets = read_all(entity, table, &Dataset::name, [&](const Cells& cells) {
    return Dataset{cells.text(table.dataset), cells.text(table.end_date_column), {}};
  });
  datasets.emplace(datasets.begin());
  for (Dataset& dataset : datasets) {
    dataset.attributes = entity.open_unchecked(tables.records.name(dataset.name))->columns();
    std::erase_if(dataset.attributes, [](const pg::Column& column) {
      return column.name == "batch_id" ||
             std::ranges::count(tables.records.columns, column.name, &TableFormat::Column::name) > 0;
    });
  }
  return datasets;
}

std::vector<Source> read_sources(const Entity& entity) {
  const auto& table = tables.sources;
  return read_all(entity, table, &Source::name, [&](const Cells& cells) {
    return Source{cells.text(table.source_name), cells.optional_integer(table.priority),
                  cells.row.integer(table.position), cells.row.flag(table.enabled),
                  cells.row.flag(table.duplicate_free)};
  });
}

std::vector<Feed> read_feeds(const Entity& entity, const Configuration& config) {
  const auto& table = tables.feeds;
  const auto order = [](const Feed& feed) { return std::tie(feed.dataset, feed.source); };
  return read_all(entity, table, order, [&](const Cells& cells) {
    return Feed{cells.setting(),
                config.source(cells.text(table.source_name)).name,
                &config.dataset(cells.text(table.dataset)),
                cells.text(table.relation),
                cells.text(table.key_columns),
                cells.text(table.parent_key),
                cells.text(table.mapping),
                pg::strings_of(cells.row.values[table.bound]),
                cells.text(table.load) == "full",
                cells.choice<Feed::DeleteMode>(table.delete_mode),
                cells.text(table.deleted_when),
                cells.text(table.updated_column),
                cells.text(table.sequence_column),
                cells.text(table.date_order),
                cells.text(table.on_bad_value) == "reject",
                cells.row.real(table.max_deleted),
                cells.row.real(table.max_rejected)};
  });
}

MatchRules read_match_rules(const Entity& entity, const Format::MatchRules& table) {
  return read_all(entity, table, &MatchRule::name, [&](const Cells& cells) {
    return MatchRule{cells.setting(),
                     cells.text(table.ruleset),
                     cells.text(table.rule),
                     cells.choice<MatchRule::Method>(table.kind),
                     cells.text(table.keys),
                     cells.optional_text(table.condition),
                     cells.row.flag(table.review),
                     cells.row.flag(table.case_sensitive),
                     cells.row.integer(table.max_shared),
                     cells.text(table.relation),
                     cells.optional_real(table.merge_at),
                     cells.optional_real(table.review_at),
                     cells.text(table.compare),
                     cells.optional_text(table.block),
                     cells.optional_integer(table.max_block)};
  });
}

std::vector<QualityRule> read_quality_rules(const Entity& entity, const Format::QualityRules& table) {
  return read_all(entity, table, &QualityRule::name, [&](const Cells& cells) {
    return QualityRule{cells.choice<QualityRule::Phase>(table.phase),
                       cells.text(table.rule),
                       cells.row.integer(table.position),
                       cells.text(table.suite),
                       cells.text(table.dataset),
                       cells.text(table.attribute),
                       cells.text(table.expression),
                       cells.text(table.applies_when),
                       cells.text(table.severity) == "reject",
                       cells.text(table.message),
                       cells.row.real(table.downgrade)};
  });
}

std::shared_ptr<const Configuration> read_configuration(const Entity& entity) {
  const auto config = std::make_shared<Configuration>();
  const auto dataset_in = [&](const Cells& cells, size_t column) { return &config->dataset(cells.text(column)); };
  config->entity = entity.name();
  config->enabled_ruleset = entity.marker_row().ruleset;
  config->datasets = read_datasets(entity);
  config->sources = read_sources(entity);
  config->feeds = read_feeds(entity, *config);
  config->trust = read_all(entity, tables.trust, &Setting::content, [&, &table = tables.trust](const Cells& cells) {
    return Trust{cells.setting(),
                 cells.text(table.source_name),
                 dataset_in(cells, table.dataset),
                 cells.text(table.attribute),
                 cells.row.real(table.max),
                 cells.row.real(table.min),
                 cells.row.real(table.decay_seconds),
                 cells.text(table.curve)};
  });
  config->hooks = read_all(entity, tables.hooks, &Hook::position, [&table = tables.hooks](const Cells& cells) {
    return Hook{cells.text(table.point), cells.text(table.routine), cells.row.integer(table.position)};
  });
  config->references =
      read_all(entity, tables.references, &Reference::rule, [&, &table = tables.references](const Cells& cells) {
        return Reference{cells.setting(),
                         cells.text(table.rule),
                         dataset_in(cells, table.dataset),
                         cells.text(table.key_columns),
                         cells.text(table.target_entity),
                         cells.text(table.target_source),
                         cells.choice<Reference::OnError>(table.on_error)};
      });
  config->policy =
      read_all(entity, tables.guid_policy, &ActionPolicy::action, [&table = tables.guid_policy](const Cells& cells) {
        return ActionPolicy{cells.text(table.action), cells.row.flag(table.persist_guid),
                            cells.row.flag(table.manual_approval), cells.row.flag(table.persist_manual_action)};
      });
  config->survivorship =
      read_all(entity, tables.survivorship, &Setting::content, [&, &table = tables.survivorship](const Cells& cells) {
        return Survivorship{cells.setting(),
                            cells.text(table.ruleset),
                            dataset_in(cells, table.dataset),
                            cells.text(table.rules),
                            cells.choice<Survivorship::Keep>(table.keep),
                            cells.text(table.group_by)};
      });
  config->all_match_rules = read_match_rules(entity, tables.match_rules);
  config->configured = {config->all_match_rules, read_quality_rules(entity, tables.quality_rules)};
  std::erase_if(config->configured.match,
                [&](const MatchRule& rule) { return rule.ruleset != config->enabled_ruleset; });
  config->in_effect = {read_match_rules(entity, tables.match_rules_in_effect),
                       read_quality_rules(entity, tables.quality_rules_in_effect)};
  return config;
}

Hash128 digest_of_rows(const Entity& entity) {
  std::string bytes = concat(entity.name(), "/", entity.marker_row().ruleset, "/");
  for (const TableFormat* table : tables.all) {
    const bool is_read = table->role == Role::configuration || table == &tables.match_rules_in_effect ||
                         table == &tables.quality_rules_in_effect;
    if (is_read && table != &tables.entity)
      pg::append_stored_rows(entity.table_oid(table->name()), entity.snapshot(), bytes);
  }
  return hash128(bytes);
}

Hash128 digest_of_attributes(const Entity& entity, const Configuration& config) {
  std::string bytes;
  for (const Dataset& dataset : config.datasets)
    pg::append_columns(entity.table_oid(tables.records.name(dataset.name)), bytes);
  return hash128(bytes);
}

}  // namespace

std::shared_ptr<const Configuration> configuration_of(const Entity& entity) {
  struct Kept {
    Hash128 rows;
    Hash128 attributes;
    std::shared_ptr<const Configuration> config;
  };
  constexpr size_t most_kept = 100;
  static std::map<Oid, Kept> kept;

  const Hash128 rows = digest_of_rows(entity);  // first, so that a change in between makes the next call read again
  if (const auto found = kept.find(entity.marker()); found != kept.end()) {
    const Kept& last = found->second;
    if (last.rows == rows && last.attributes == digest_of_attributes(entity, *last.config)) return last.config;
  }
  if (kept.size() >= most_kept) kept.clear();
  std::shared_ptr<const Configuration> config = read_configuration(entity);
  kept[entity.marker()] = {rows, digest_of_attributes(entity, *config), config};
  return config;
}

}  // namespace er::catalog
