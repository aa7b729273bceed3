// er.detect_hard_deletes. It finds the rows by the fingerprints of their keys, and writes them with SQL, so that the
// tables' privileges, constraints and triggers hold.
#include <numeric>

#include "base/load_guard.h"
#include "base/text.h"
#include "pg/arguments.h"
#include "pg/names.h"
#include "pg/query.h"
#include "pg/settings.h"
#include "pg/snapshot.h"
#include "toolbox/snapshots/column_pair.h"
#include "toolbox/snapshots/fingerprint_list.h"
#include "toolbox/snapshots/kept_rows.h"
#include "toolbox/snapshots/keys.h"

extern "C" {
#include <catalog/objectaddress.h>
#include <catalog/pg_inherits.h>
#include <storage/lmgr.h>
#include <utils/tuplestore.h>
}

namespace er::toolbox {
namespace {

// For some columns of a table, the SQL that fills them.
class Insertion {
 public:
  explicit Insertion(const NamedRelation& target) : target_(target), values_(target.columns.size()) {}

  void set(size_t column, const std::string& value) { values_[column] = value; }

  void copy_namesakes(const NamedRelation& source, FunctionRef<std::string(size_t)> value_of) {
    const std::vector<std::optional<size_t>> namesakes = target_.namesakes_in(source);
    for (size_t i = 0; i < namesakes.size(); ++i) {
      const AttrNumber number = pg::call([&] { return get_attnum(target_.oid, target_.columns[i].name.c_str()); });
      if (pg::call([&] { return get_attgenerated(target_.oid, number); }) != '\0') continue;
      if (const std::optional<size_t> namesake = namesakes[i]) set(i, value_of(*namesake));
    }
  }

  std::string sql(const std::string& from) const {
    std::vector<std::string> names;
    std::vector<std::string> values;
    for (size_t i = 0; i < values_.size(); ++i) {
      if (values_[i].empty()) continue;
      names.push_back(target_.columns[i].name);
      values.push_back(values_[i]);
    }
    return concat("INSERT INTO ", target_.name, " (", pg::identifiers(names), ") OVERRIDING SYSTEM VALUE SELECT ",
                  join(values), " FROM ", from);
  }

 private:
  const NamedRelation& target_;
  std::vector<std::string> values_;
};

class HardDeletes {
 public:
  explicit HardDeletes(const pg::Arguments& arguments)
      : landing_(arguments.text(0)), previous_(arguments.text(1)), read_columns_(previous_.columns) {
    if (landing_.oid == previous_.oid) refuse_same_rows();
    previous_list_ = pg::names_of(previous_.columns);
    std::ranges::transform(previous_list_, previous_list_.begin(), pg::identifier);
    for (const std::string& name : key_names(arguments.text(2))) add_key_part(name);

    flag_column_ = claim_column(arguments.text(3), "flag_column");
    const pg::Columns flag{pg::Column::of({}, arguments.type(4))};
    const Datum value = arguments.required(4);
    const bool is_null = false;
    flag_literal_ = pg::literal(pg::view_of(KeyPrinter(flag, {0})({&value, &is_null}).value_or(0)));
    if (const auto name = arguments.optional_text(5)) end_date_column_ = claim_column(*name, "end_date_column");
  }

  // Keeps loaders and other calls out, but not readers. Without it two calls could each put a row back.
  void lock() const {
    pg::call([&] {
      const AclResult result = pg_class_aclcheck(landing_.oid, GetUserId(), ACL_INSERT);
      if (result != ACLCHECK_OK) {
        aclcheck_error(result, get_relkind_objtype(get_rel_relkind(landing_.oid)), get_rel_name(landing_.oid));
      }
      LockRelationOid(landing_.oid, ShareRowExclusiveLock);
      find_all_inheritors(landing_.oid, ShareRowExclusiveLock, nullptr);
    });
    for (const NamedRelation* relation : {&landing_, &previous_}) pg::lock_inputs(concat("TABLE ", relation->name));
  }

  void find_absent_rows(bool is_guarded) {
    Workspace workspace = pg::make_workspace();
    LoadCounts counts;
    const stage::FingerprintSet landed = read_landing(workspace, counts);

    KeptRows rows(read_columns_, workspace);
    FingerprintList keys(previous_.name, workspace);
    KeyReader read_key(read_columns_, key_parts_);
    pg::read_slots(concat("SELECT ", join(previous_list_), " FROM ", unflagged(previous_)), read_columns_,
                   [&](TupleTableSlot* slot) {
                     const std::optional<std::string_view> key = read_key(slot);
                     if (!key) return;
                     keys.add(hash128(*key));
                     rows.add(slot);
                   });
    stage::RowMarks absent;
    keys.look_up_in(landed, [&](uint32_t row, const stage::Fingerprinted* found) {
      if (found != nullptr) return;
      absent.add(row);
      ++counts.absent;
    });
    if (is_guarded) {
      const LoadGuard guard{.subject = concat("table ", landing_.name), .how_to_skip = "skip_guard => true"};
      guard.check(counts, [&] { return static_cast<int64_t>(keys.size()); });
    }

    absent_ = pg::call([] { return tuplestore_begin_heap(false, false, pg::kilobytes_for_rows()); });
    rows.revisit([&](uint32_t row) { return absent.has(row); },
                 [&](TupleTableSlot* slot) { pg::call([&] { tuplestore_puttupleslot(absent_, slot); }); });
  }

  // Runs even with no rows, so that a flag that does not fit its column fails on the first day.
  int64_t put_back() {
    pg::Columns columns = read_columns_;
    for (size_t i = 0; i < columns.size(); ++i) columns[i].name = concat("c", i);
    Insertion insertion(landing_);
    insertion.copy_namesakes(previous_, [&](size_t column) { return columns[column].name; });
    insertion.set(flag_column_, flag_literal_);
    if (end_date_column_) insertion.set(*end_date_column_, "CURRENT_TIMESTAMP");
    uint64_t count = 0;
    pg::explained(concat("putting the flagged rows into ", landing_.name),
                  "The landing table must accept the rows of the previous one, with the flag and the end date.", [&] {
                    count = pg::execute_over(insertion.sql("absent"), "absent", pg::descriptor_of(columns), absent_);
                  });
    pg::call([&] { tuplestore_end(absent_); });
    return static_cast<int64_t>(count);
  }

  // DELETE, because TRUNCATE would make readers wait, and show an empty table to older snapshots.
  void refresh_previous() const {
    const auto has_rows = [&] { return pg::execute(concat("SELECT FROM ", unflagged(landing_), " LIMIT 1")) > 0; };
    const bool had_rows = has_rows();
    pg::execute(concat("DELETE FROM ", previous_.name));
    if (had_rows && !has_rows()) refuse_same_rows();
    Insertion insertion(previous_);
    insertion.copy_namesakes(landing_, [&](size_t column) { return pg::identifier(landing_.columns[column].name); });
    pg::execute(insertion.sql(unflagged(landing_)));
  }

 private:
  [[noreturn]] void refuse_same_rows() const {
    throw Error(sqlstate::invalid_parameter_value,
                concat("landing and previous are the same rows, those of ", landing_.name),
                "Give as previous a table of its own, with a copy of the last load.");
  }

  void add_key_part(const std::string& name) {
    const size_t in_previous = previous_.require(name);
    claimed_.push_back(landing_.require(name));
    const ColumnPair pair(landing_, claimed_.back(), previous_, in_previous);
    key_columns_.push_back(pair.common);
    landing_list_.push_back(pair.first_sql);
    const bool needs_cast = pair.second_sql != previous_list_[in_previous];
    key_parts_.push_back(needs_cast ? read_columns_.size() : in_previous);
    if (!needs_cast) {
      read_columns_[in_previous].collation = pair.common.collation;
      return;
    }
    previous_list_.push_back(pair.second_sql);
    read_columns_.push_back(pair.common);
  }

  size_t claim_column(const std::string& list, const std::string& argument) {
    const std::vector<std::string> names = pg::parse_names(list, argument);
    if (names.size() == 1 && std::ranges::count(claimed_, landing_.require(names[0])) == 0) {
      return claimed_.emplace_back(landing_.require(names[0]));
    }
    throw Error(sqlstate::invalid_parameter_value, concat(argument, " is not one column of its own: ", list),
                "Name a column of the landing table. The key, the flag and the end date cannot share one.");
  }

  // A row that is flagged in the previous table has been reported once already.
  std::string unflagged(const NamedRelation& relation) const {
    const auto flag = pg::find_column_loosely(relation.columns, landing_.columns[flag_column_].name);
    if (!flag) return relation.name;
    return concat(relation.name, " WHERE ", pg::identifier(relation.columns[*flag].name), " IS DISTINCT FROM ",
                  flag_literal_);
  }

  stage::FingerprintSet read_landing(Workspace& workspace, LoadCounts& counts) const {
    std::vector<size_t> parts(key_columns_.size());
    std::iota(parts.begin(), parts.end(), 0);
    KeyReader read_key(key_columns_, parts);
    FingerprintList keys(landing_.name, workspace);
    const std::string query = concat("SELECT ", join(landing_list_), " FROM ", landing_.name);
    counts.rows = static_cast<int64_t>(pg::read_slots(query, key_columns_, [&](TupleTableSlot* slot) {
      if (const auto key = read_key(slot)) keys.add(hash128(*key));
      const pg::RowView row = pg::deform(slot);
      counts.usable += std::ranges::any_of(parts, [&](size_t i) { return !pg::is_missing(key_columns_[i], row[i]); });
    }));
    return keys.to_set();
  }

  NamedRelation landing_;
  NamedRelation previous_;
  pg::Columns key_columns_;
  std::vector<std::string> landing_list_;   // the key
  std::vector<std::string> previous_list_;  // all columns, then the parts of the key that need a cast
  pg::Columns read_columns_;                // of that list
  std::vector<size_t> key_parts_;           // among those
  std::vector<size_t> claimed_;             // the landing table's columns that arguments name
  size_t flag_column_ = 0;
  std::string flag_literal_;
  std::optional<size_t> end_date_column_;
  Tuplestorestate* absent_ = nullptr;
};

}  // namespace

ER_FUNCTION(er_detect_hard_deletes) {
  const pg::Arguments arguments(fcinfo);
  HardDeletes deletes(arguments);
  const bool refreshes = arguments.flag(6);
  const bool is_guarded = !arguments.flag(7);
  deletes.lock();
  // The snapshot also keeps the rows' toasted values alive until they are written.
  const auto snapshot = pg::ReadSnapshot::fresh();
  deletes.find_absent_rows(is_guarded);
  const int64_t flagged = deletes.put_back();
  if (refreshes) deletes.refresh_previous();
  return pg::result_row(fcinfo, {Int64GetDatum(flagged)});
}

}  // namespace er::toolbox
