#include "stage/feed.h"

#include "base/text.h"
#include "pg/expression.h"
#include "pg/names.h"
#include "store/key_spelling.h"

namespace er::stage {
namespace {

// The columns that a feed can draw on: the relation's, then the mapping's.
class Inputs {
 public:
  explicit Inputs(const Feed& feed) : feed_(feed) {
    const Oid relation = pg::find_relation(
        feed.relation, concat("Load it, or keep ", feed.description(), " out with er.enable_source."));
    name_ = pg::relation_name(relation);
    alias_ = pg::identifier(pg::call([&] { return get_rel_name(relation); }));
    columns = pg::describe(concat("SELECT * FROM ", name_));
    own_count = columns.size();
    if (!feed.deleted_when.empty()) pg::check_one_expression(feed.deleted_when, "deleted_when");
    if (feed.mapping.empty()) return;

    pg::check_select_list(feed.mapping, "mapping");
    pg::explained(concat("in the mapping of ", feed.description()),
                  "Correct it with er.add_source. Each of its parts has the form: expression AS attribute.", [&] {
                    for (pg::Column& column : pg::describe(concat("SELECT er_mapping.* FROM ", from(false))))
                      columns.push_back(std::move(column));
                  });
  }

  std::string from(bool is_file) const {
    const std::string row = row_for_expressions(is_file);
    std::string clause = name_;
    // This comes before the mapping, so that a name in it means the relation's column even where the mapping gives one
    // too.
    if (!feed_.deleted_when.empty()) {
      clause += concat(", LATERAL (SELECT (", feed_.deleted_when, "\n) IS TRUE AS er_marked", row, ") er_deletes");
    }
    if (!feed_.mapping.empty()) clause += concat(", LATERAL (SELECT ", feed_.mapping, "\n", row, ") er_mapping");
    return clause;
  }

  std::optional<size_t> find_own(std::string_view name) const {
    return pg::find_column_loosely(std::span(columns).first(own_count), name);
  }
  std::optional<size_t> find_mapped(std::string_view name) const {
    const std::optional<size_t> found = pg::find_column_loosely(std::span(columns).subspan(own_count), name);
    return found ? std::optional(*found + own_count) : std::nullopt;
  }

  size_t require(std::string_view name, std::string_view role) const {
    if (const auto found = find_mapped(name)) return *found;
    if (const auto found = find_own(name)) return *found;
    throw Error(
        sqlstate::undefined_column,
        concat(feed_.description(), " needs column ", quoted_name(name), " ", role, ", but ", name_, " has none"),
        concat(suggest(name, pg::names_of(columns), "columns"),
               " If the relation has changed for good, call er.add_source again."));
  }

  // The columns that an argument of er.add_source names.
  std::vector<size_t> named_by(const std::string& names, const char* argument) const {
    std::vector<size_t> found;
    for (const std::string& name : pg::parse_names(names, argument)) {
      found.push_back(require(name, concat("for its ", argument)));
    }
    return found;
  }

  std::string reference(size_t input) const {
    return concat(input < own_count ? alias_ : "er_mapping", ".", pg::identifier(columns[input].name));
  }

  pg::Columns columns;
  size_t own_count;

 private:
  // A FROM clause in which a file's texts are as the load takes them, and `surname` finds a column that a loader has
  // named "Surname". Empty if the relation's own row will do.
  std::string row_for_expressions(bool is_file) const {
    std::vector<std::string> list;
    std::map<std::string, std::vector<std::string>> spellings;
    for (size_t input = 0; input < own_count; ++input) {
      const pg::Column& column = columns[input];
      const bool is_tidied = is_file && (column.type == TEXTOID || column.type == VARCHAROID);
      const std::string value = is_tidied ? concat("er_internal.tidied(", reference(input), ")") : reference(input);
      list.push_back(concat(value, " AS ", pg::identifier(column.name)));
      std::string lower(pg::trimmed(column.name));
      std::ranges::transform(lower, lower.begin(), pg_ascii_tolower);
      spellings[lower].push_back(lower == column.name ? "" : value);
    }
    for (const auto& [lower, values] : spellings) {
      if (values.size() == 1 && !values[0].empty() && !lower.empty())
        list.push_back(concat(values[0], " AS ", pg::identifier(lower)));
    }
    return is_file || list.size() > own_count ? concat(" FROM (SELECT ", join(list), ") ", alias_) : "";
  }

  const Feed& feed_;
  std::string name_;
  std::string alias_;
};

std::optional<size_t> only_column(const Inputs& inputs, const std::string& names, const char* argument) {
  const std::vector<size_t> found = inputs.named_by(names, argument);
  if (found.size() > 1) {
    throw Error(sqlstate::invalid_parameter_value, concat(argument, " names more than one column"),
                "Combine them into one in the mapping.");
  }
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

// A mapping can make values out of nothing, so it takes the relation's own columns to tell a blank row.
std::string blank_test(const Inputs& inputs, size_t key) {
  std::vector<std::string> tests;
  const auto add_test = [&](size_t input) {
    const std::string column = inputs.reference(input);
    tests.push_back(inputs.columns[input].is_text
                        ? concat("coalesce(pg_catalog.btrim(", column,
                                 "::pg_catalog.text, E' \\t\\r\\n'), '') OPERATOR(pg_catalog.=) ''")
                        : concat(column, " IS NULL"));
  };
  if (key < inputs.own_count) add_test(key);  // tested first, as most rows have a key
  for (size_t input = 0; input < inputs.own_count; ++input) add_test(input);
  return join(tests, " AND ");
}

// Ignores case, spaces and underscores, so "First Name" is first_name.
bool is_same_word(std::string_view a, std::string_view b) {
  const auto take_letter = [](std::string_view& word) {
    word.remove_prefix(std::min(word.find_first_not_of(" _"), word.size()));
    return word.empty() ? 0 : pg_ascii_tolower(std::exchange(word, word.substr(1)).front());
  };
  for (a = trim(a); !a.empty() || !b.empty();) {
    if (take_letter(a) != take_letter(b)) return false;
  }
  return true;
}

}  // namespace

FieldLayout::FieldLayout(const catalog::Dataset& dataset)
    : parent(dataset.attributes.size()),
      deleted(parent + 1),
      sequence(parent + 2),
      updated(parent + 3),
      names(pg::names_of(dataset.attributes)) {
  names.insert(names.end(), {"er_parent", "er_state", "er_sequence", "er_updated"});
}

FeedQuery::Bindable FeedQuery::bindable(const Feed& feed) {
  const Inputs inputs(feed);
  std::vector<bool> is_used(inputs.columns.size());
  for (const auto& [names, argument] : {std::pair(feed.key, "key"),
                                        {feed.parent_key, "parent_key"},
                                        {feed.updated_column, "updated_column"},
                                        {feed.sequence_column, "sequence_column"}}) {
    for (const size_t input : inputs.named_by(names, argument)) is_used[input] = true;
  }
  Bindable result;
  for (const pg::Column& attribute : feed.dataset->attributes) {
    const std::optional<size_t> mapped = inputs.find_mapped(attribute.name);
    const std::optional<size_t> input = mapped ? mapped : inputs.find_own(attribute.name);
    if (!input) continue;
    result.attributes.push_back(attribute.name);
    is_used[*input] = true;
  }
  for (size_t input = 0; input < is_used.size(); ++input) {
    const std::string& name = inputs.columns[input].name;
    if (is_used[input]) continue;
    if (input >= inputs.own_count && inputs.find_mapped(name) != input) {
      throw Error(sqlstate::duplicate_column,
                  concat("the mapping of ", feed.description(), " gives ", quoted_name(name), " twice"),
                  "Combine the two expressions, as with coalesce.");
    }
    if (input >= inputs.own_count) {
      throw Error(
          sqlstate::undefined_column,
          concat("the mapping of ", feed.description(), " gives ", quoted_name(name), ", which is no attribute"),
          concat("End each of its expressions with AS and an attribute. ",
                 suggest(name, pg::names_of(feed.dataset->attributes), "attributes")));
    }
    result.unused_columns.push_back(name);
  }
  return result;
}

FeedQuery::FeedQuery(const Feed& feed) {
  const Inputs inputs(feed);
  const FieldLayout layout(*feed.dataset);
  key = inputs.named_by(feed.key, "key");
  parent_key = inputs.named_by(feed.parent_key, "parent_key");
  if (key.empty()) {
    throw Error(sqlstate::invalid_parameter_value, concat(feed.description(), " has no key"),
                "Name the columns that tell its rows apart.");
  }
  fields.resize(layout.size());
  for (const std::string& attribute : feed.bound) {
    fields[pg::require_column(feed.dataset->attributes, attribute, "the entity")] =
        inputs.require(attribute, "for an attribute");
  }
  // The columns for time and sequence do not count here, as a loader may add typed ones to a file.
  const auto is_text = [&](std::optional<size_t> input) {
    return !input || *input >= inputs.own_count || inputs.columns[*input].is_text;
  };
  is_file = std::ranges::all_of(fields, is_text) && std::ranges::all_of(key, is_text) &&
            std::ranges::all_of(parent_key, is_text);
  fields[layout.updated] = only_column(inputs, feed.updated_column, "updated_column");
  fields[layout.sequence] = feed.sequence_column.empty() ? fields[layout.updated]
                                                         : only_column(inputs, feed.sequence_column, "sequence_column");

  // Columns are selected in the relation's order. If all are, the executor hands over the stored tuples uncopied.
  std::map<size_t, std::vector<size_t*>> uses;
  for (std::optional<size_t>& field : fields) {
    if (field) uses[*field].push_back(&*field);
  }
  for (size_t& part : key) uses[part].push_back(&part);
  for (size_t& part : parent_key) uses[part].push_back(&part);
  const std::string is_blank = feed.mapping.empty() ? "" : blank_test(inputs, key[0]);
  std::vector<std::string> list;
  for (const auto& [input, places] : uses) {
    for (size_t* place : places) *place = list.size();
    list.push_back(inputs.reference(input));
    if (input < inputs.own_count) ++own_count_;
  }

  if (!feed.deleted_when.empty()) {
    deleted_flag_ = fields[layout.deleted] = list.size();
    list.emplace_back("er_deletes.er_marked");
  }
  if (!is_blank.empty()) {
    blank_flag_ = list.size();
    list.push_back(is_blank);
  }
  sql = concat("SELECT ", join(list), " FROM ", inputs.from(is_file));
  pg::explained(concat("reading ", feed.description()), "Correct the source with er.add_source.",
                [&] { columns = pg::describe(sql); });
}

bool FeedQuery::is_header(pg::RowView row) const {
  constexpr size_t fewest_columns = 3;  // fewer might say their names by chance
  size_t count = 0;
  for (size_t i = 0; is_file && i < own_count_; ++i) {
    if (!columns[i].is_text) continue;
    if (!row[i] || !is_same_word(row.text(i), columns[i].name)) return false;
    ++count;
  }
  return count >= fewest_columns;
}

bool FeedQuery::is_blank(pg::RowView row) const {
  if (blank_flag_) return row.flag(*blank_flag_);
  for (size_t i = 0; i < columns.size(); ++i) {
    if (i != deleted_flag_ && !pg::is_missing(columns[i], row[i])) return false;
  }
  return true;
}

LockedSources::LockedSources(const store::View& view, FunctionRef<bool(const Feed&)> is_read) {
  for (const Feed& feed : view.config.feeds) {
    if (!is_read(feed)) continue;
    view.progress.begin(concat("lock ", feed.source));
    pg::lock_inputs(queries_.try_emplace(&feed, feed).first->second.sql);
  }
}

const FeedQuery* LockedSources::query_of(const Feed& feed) const {
  const auto found = queries_.find(&feed);
  return found == queries_.end() ? nullptr : &found->second;
}

bool LockedSources::has_numeric_keys() const {
  return std::ranges::any_of(queries_, [](const auto& entry) {
    return store::KeySpelling::has_numeric_part(entry.second.columns, entry.second.key);
  });
}

}  // namespace er::stage
