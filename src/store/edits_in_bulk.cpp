// Edits::put_all. Stored rows that are still wanted stay untouched. The others are updated to the new rows, as far as
// those go.
#include "store/edits.h"

#include "base/bytes.h"
#include "base/sorter.h"

namespace er::store {
namespace {

// What a stored row has beside its values.
struct Stored {
  int64_t batch_id;
  ItemPointerData place;
};

// `all` has packed rows as its keys, and the wanted copies of a row come before the stored ones. Those that have no
// counterpart go to `missing` and `unwanted`, with the packed row at the start of the payload.
void find_differences(Sorter& all, Sorter& missing, Sorter& unwanted) {
  std::string row;
  Sorter::Reader reader = all.read();
  for (bool more = reader.next(); more;) {
    row = reader.key();
    size_t wanted = 0;
    for (; more && reader.key() == row; more = reader.next()) {
      if (reader.payload().empty()) {
        ++wanted;
      } else if (wanted > 0) {
        --wanted;
      } else {
        unwanted.add({}, std::string(row).append(reader.payload()));
      }
    }
    for (; wanted > 0; --wanted) missing.add({}, row);
  }
}

void write_differences(Edits& edits, Sorter& missing, Sorter& unwanted) {
  if (missing.size() + unwanted.size() == 0) return;
  const pg::Columns& columns = edits.table().columns();
  pg::Row old_row(columns.size() + 1);
  pg::Row new_row = edits.table().new_row();
  Sorter::Reader new_rows = missing.read();
  const auto next_new_row = [&] {
    if (!new_rows.next()) return false;
    pg::unpack(columns, new_rows.payload().data(), new_row);
    return true;
  };
  for (Sorter::Reader old_rows = unwanted.read(); old_rows.next();) {
    const auto stored = load<Stored>(old_rows.payload(), old_rows.payload().size() - sizeof(Stored));
    pg::unpack(columns, old_rows.payload().data(), old_row);
    old_row.set(columns.size(), Int64GetDatum(stored.batch_id));
    if (next_new_row()) {
      edits.update({old_row.view(), stored.place}, new_row);
    } else {
      edits.remove({old_row.view(), stored.place});
    }
  }
  while (next_new_row()) edits.insert(new_row);
}

}  // namespace

void Edits::put_all(pg::Key key, FunctionRef<void(RowSink)> produce) {
  if (table_.is_unfilled()) return produce([&](pg::RowView row) { insert(row); });
  Sorter all(table_.view.workspace);
  std::string packed;
  const auto add = [&](pg::RowView row, std::string_view payload) {
    all.add(pg::packed_in(packed, table_.columns(), row), payload);
  };
  produce([&](pg::RowView row) { add(row, {}); });
  table_.find(0, key, [&](const pg::StoredRow& row) { add(row, bytes_of(Stored{table_.batch_of(row), row.place})); });

  Sorter missing(table_.view.workspace);
  Sorter unwanted(table_.view.workspace);
  find_differences(all, missing, unwanted);
  write_differences(*this, missing, unwanted);
}

}  // namespace er::store
