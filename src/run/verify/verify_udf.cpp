// The parts of er.verify that SQL cannot do.
#include <stdexcept>

#include "pg/arguments.h"
#include "pg/key_text.h"
#include "run/batch_shell.h"
#include "run/staging/staging.h"
#include "run/steps.h"
#include "run/verify/damage.h"
#include "store/output.h"

namespace er::run {
namespace {

class ReportingSink final : public store::EditSink {
 public:
  ReportingSink(const store::TableView& table, DamageVisitor report)
      : table_(table), report_(report), key_of_(table.columns(), table.index_columns(0)) {}

  void insert(pg::RowView row) override { note("insert", row); }
  void update(const pg::StoredRow& stored, pg::RowView /*row*/) override { note("update", stored); }
  void remove(const pg::StoredRow& stored) override { note("delete", stored); }
  void finish(bool /*has_removed_all*/) override {}

 private:
  void note(const char* change, pg::RowView row) {
    if (table_.format.role == catalog::Role::bookkeeping) return;
    report_(concat("a rebuild would ", change, " this row"), table_.name(), std::string(key_of_(row).value_or("")));
  }

  const store::TableView& table_;
  DamageVisitor report_;
  pg::KeyText key_of_;
};

// An output that stores nothing, and reports each row that a writer would change.
class Differences final : public store::Output {
 public:
  explicit Differences(DamageVisitor report) : report_(report) {}

  std::unique_ptr<store::EditSink> open(store::TableView& table) override {
    return std::make_unique<ReportingSink>(table, report_);
  }
  std::unique_ptr<pg::TableWriter> open_cache(const pg::Table& cache) override {
    throw std::logic_error(concat("er.verify has no use for the cache ", cache.name()));
  }

  // Numbers that no row has.
  int64_t draw_numbers(const store::TableView& /*table*/, int64_t /*count*/) override { return int64_t{1} << 59; }
  int16_t number_origin(const std::string& /*dataset*/, const std::string& /*attribute*/,
                        const std::string& /*rule*/) override {
    return 0;
  }

  void note_action(GlobalId /*id*/, std::string_view /*action*/) override {}

 private:
  DamageVisitor report_;
};

void list_problems(FunctionCallInfo call, FunctionRef<void(const std::string& entity, DamageVisitor)> find) {
  pg::ResultSet result(call);
  find(pg::Arguments(call).text(0), [&](const std::string& problem, const std::string& table, const std::string& key) {
    result.add({pg::make_text(problem), pg::make_text(table), pg::make_text(key)});
  });
}

}  // namespace

ER_PROCEDURE(er_damaged_tables) {
  list_problems(fcinfo, [](const std::string& entity, DamageVisitor report) {
    find_damage(Session(entity, catalog::Access::steward, Locking::none()).entity(), report);
  });
}

// Takes the steps of a run over everything, and lists what they would write.
ER_PROCEDURE(er_differences_from_rebuild) {
  list_problems(fcinfo, [](const std::string& entity, DamageVisitor report) {
    read_entity(entity, catalog::Access::steward, [&](const store::View& view) {
      for (const catalog::Feed& feed : view.config.feeds) {
        if (has_void_fingerprints(view, feed))
          report("a void cache", catalog::tables.fingerprints.name(), feed.description());
      }
      if (has_void_key_index(view)) report("a void cache", catalog::tables.key_index.name(), "");
      Differences differences(report);
      repeat_row_rules(view, differences);
      repeat_finished_steps(view, differences);
    });
  });
}

}  // namespace er::run
