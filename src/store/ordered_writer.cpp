#include "store/ordered_writer.h"

#include "base/bytes.h"
#include "base/sorter.h"

extern "C" {
#include <catalog/pg_index.h>
#include <storage/lmgr.h>
}

namespace er::store {
namespace {

class OrderedWriter final : public pg::TableWriter {
 public:
  OrderedWriter(const pg::Table& table, Workspace& workspace)
      : table_(table), workspace_(workspace), writer_(TableWriter::open(table)) {}

  void remove(ItemPointerData place) override { writer_->remove(place); }
  void update(ItemPointerData place, pg::RowView row) override { hold_back(update_turn, place, row); }
  void insert(pg::RowView row) override { hold_back(insert_turn, {}, row); }

  void flush() override {
    pg::Row row = table_.new_row();
    for (Sorter::Reader reader = waiting_->read(); reader.next();) {
      pg::unpack(table_.columns(), reader.payload().data() + sizeof(Place), row);
      reader.key() == insert_turn ? writer_->insert(row) : writer_->update(load<Place>(reader.payload()).place, row);
    }
    writer_->flush();
    waiting_ = std::make_unique<Sorter>(workspace_);
  }

 private:
  struct alignas(8) Place {
    ItemPointerData place;
  };
  static constexpr std::string_view update_turn = "1";
  static constexpr std::string_view insert_turn = "2";

  void hold_back(std::string_view turn, ItemPointerData place, pg::RowView row) {
    payload_ = bytes_of(Place{place});
    pg::pack(table_.columns(), row, payload_);
    waiting_->add(turn, payload_);
  }

  const pg::Table& table_;
  Workspace& workspace_;
  std::unique_ptr<TableWriter> writer_;
  std::unique_ptr<Sorter> waiting_ = std::make_unique<Sorter>(workspace_);
  std::string payload_;
};

}  // namespace

size_t count_unique_indexes(const pg::Table& table) {
  return pg::call([&] {
    LockRelation(table.relation(), RowExclusiveLock);  // so that no index is added after the count
    const List* indexes = RelationGetIndexList(table.relation());
    size_t count = 0;
    for (int i = 0; i < list_length(indexes); ++i) {
      HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(list_nth_oid(indexes, i)));
      if (!HeapTupleIsValid(tuple)) continue;
      const auto* index = reinterpret_cast<Form_pg_index>(GETSTRUCT(tuple));
      count += index->indisunique || index->indisexclusion ? 1 : 0;
      ReleaseSysCache(tuple);
    }
    return count;
  });
}

std::unique_ptr<pg::TableWriter> open_ordered_writer(const pg::Table& table, Workspace& workspace) {
  return std::make_unique<OrderedWriter>(table, workspace);
}

}  // namespace er::store
