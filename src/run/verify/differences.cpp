#include "run/verify/differences.h"

#include <stdexcept>

#include "pg/key_text.h"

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

}  // namespace

std::unique_ptr<store::EditSink> Differences::open(store::TableView& table) {
  return std::make_unique<ReportingSink>(table, report_);
}

std::unique_ptr<pg::TableWriter> Differences::open_cache(const pg::Table& cache) {
  throw std::logic_error(concat("er.verify has no use for the cache ", cache.name()));
}

}  // namespace er::run
