// er.diff. Fingerprints set aside the rows that are identical on both sides; the rest are paired by key and compared.

#include "pg/arguments.h"
#include "pg/memory.h"
#include "pg/query.h"
#include "pg/settings.h"
#include "pg/snapshot.h"
#include "pg/value_order.h"
#include "stage/row_fingerprint.h"
#include "toolbox/snapshots/diff_layout.h"
#include "toolbox/snapshots/fingerprint_list.h"
#include "toolbox/snapshots/kept_rows.h"
#include "toolbox/snapshots/keys.h"

namespace er::toolbox {
namespace {

// One of the two relations. Its visitors get the compared columns.
class DiffSide {
 public:
  DiffSide(const DiffLayout::SideQuery& reading, const pg::Columns& compared, Workspace& workspace)
      : fingerprints(reading.relation, workspace), reading_(reading), rows_(reading.columns, workspace) {
    TupleDesc descriptor = pg::descriptor_of(compared);
    picked_ = pg::call([&] { return MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual); });
  }

  const std::string& name() const { return reading_.relation; }

  template <typename Visit>
  void read(Visit visit) {
    pg::read_slots(reading_.query, reading_.columns, [&](TupleTableSlot* slot) { visit(pick(rows_.add(slot))); });
  }

  void revisit(FunctionRef<bool(uint32_t)> is_wanted, FunctionRef<void(TupleTableSlot*)> visit) {
    rows_.revisit(is_wanted, [&](TupleTableSlot* slot) { visit(pick(slot)); });
  }

  FingerprintList fingerprints;
  stage::RowMarks matched;

 private:
  TupleTableSlot* pick(TupleTableSlot* slot) {
    if (reading_.picks.empty()) return slot;
    const pg::RowView row = pg::deform(slot);
    ExecClearTuple(picked_);  // neither call can fail for a virtual slot
    for (size_t i = 0; i < reading_.picks.size(); ++i) {
      picked_->tts_values[i] = row.values[reading_.picks[i]];
      picked_->tts_isnull[i] = row.nulls[reading_.picks[i]];
    }
    return ExecStoreVirtualTuple(picked_);
  }

  const DiffLayout::SideQuery& reading_;
  KeptRows rows_;
  TupleTableSlot* picked_;
};

class Diff {
 public:
  explicit Diff(const DiffLayout& layout)
      : layout_(layout),
        read_key_(layout.columns, layout.key_parts),
        print_key_(layout.columns, layout.key_parts),
        old_(layout.old_side, layout.columns, workspace_),
        new_(layout.new_side, layout.columns, workspace_),
        old_keys_(layout.old_side.relation, workspace_),
        unmatched_(workspace_) {}

  void read() {
    stage::RowFingerprint fingerprint_of(layout_.columns);
    old_.read([&](TupleTableSlot* slot) {
      old_.fingerprints.add(fingerprint_of(slot));
      old_keys_.add(hash128(key_of(slot, old_)));
    });
    new_.read([&](TupleTableSlot* slot) { new_.fingerprints.add(fingerprint_of(slot)); });
  }

  void match_identical_rows() {
    const stage::FingerprintSet old_rows = old_.fingerprints.to_set();
    new_.fingerprints.look_up_in(old_rows, [&](uint32_t row, const stage::Fingerprinted* old_row) {
      if (old_row == nullptr || old_.matched.has(old_row->row)) return;
      old_.matched.add(old_row->row);
      new_.matched.add(row);
    });
  }

  // Also finds the repeated keys that the sorted rows will not show: those of matched rows.
  void sort_other_rows() {
    const stage::FingerprintSet old_keys = old_keys_.to_set([&](uint32_t repeated) {
      old_.revisit([&](uint32_t row) { return row == repeated; },
                   [&](TupleTableSlot* slot) { refuse_repeat(slot, old_); });
    });
    for (DiffSide* side : {&old_, &new_}) {
      side->revisit([&](uint32_t row) { return !side->matched.has(row); },
                    [&](TupleTableSlot* slot) {
                      const std::string_view key = key_of(slot, *side);
                      const stage::Fingerprinted* old_row = side == &new_ ? old_keys.find(hash128(key)) : nullptr;
                      if (old_row != nullptr && old_.matched.has(old_row->row)) refuse_repeat(slot, new_);
                      sort_key_.assign(key) += side == &old_ ? old_mark : new_mark;
                      unmatched_.add(sort_key_, heap_tuple_of(slot));
                    });
    }
  }

  void report(pg::ResultSet& result) {
    const Datum inserted = pg::make_text("insert");
    const Datum updated = pg::make_text("update");
    const Datum deleted = pg::make_text("delete");
    const std::vector<pg::ValueOrder> orders(layout_.columns.begin(), layout_.columns.end());
    TupleSlot old_slot(layout_.columns);
    TupleSlot new_slot(layout_.columns);
    std::string old_tuple;
    pg::Arena memory;
    const pg::AllocateIn scope(memory);

    Sorter::Reader reader = unmatched_.read();
    for (bool more = reader.next(); more; memory.reset()) {
      sort_key_ = reader.key();
      std::optional<pg::RowView> before;
      if (std::exchange(sort_key_.back(), new_mark) == old_mark) {
        before = pg::deform(old_slot.hold(old_tuple = reader.payload()));
        more = reader.next();
        if (!more || reader.key() != sort_key_) {
          result.add({print_key_(*before), deleted, {}});
          continue;
        }
      }
      const pg::RowView after = pg::deform(new_slot.hold(reader.payload()));
      if (!before) {
        result.add({print_key_(after), inserted, {}});
      } else if (const std::vector<std::string> names = distinct_columns(orders, *before, after); !names.empty()) {
        result.add({print_key_(after), updated, pg::make_array(names)});
      }
      more = reader.next();
      if (more && reader.key() == sort_key_) refuse_repeat(new_slot.hold(reader.payload()), new_);
    }
  }

 private:
  static constexpr char old_mark = 0;
  static constexpr char new_mark = 1;

  std::string_view key_of(TupleTableSlot* slot, const DiffSide& side) {
    if (const auto key = read_key_(slot)) return *key;
    throw Error(sqlstate::null_value_not_allowed, concat("a row of ", side.name(), " has no key"),
                "Give each row a key, or leave out those whose key is NULL through a view.");
  }

  [[noreturn]] void refuse_repeat(TupleTableSlot* slot, const DiffSide& side) {
    const pg::Value key = print_key_(pg::deform(slot));
    throw Error(sqlstate::unique_violation,
                concat("key ", quoted_name(key ? pg::view_of(*key) : ""), " is repeated in ", side.name()),
                "Remove the repeated rows, or add to key the columns that tell them apart.");
  }

  std::vector<std::string> distinct_columns(std::span<const pg::ValueOrder> orders, pg::RowView a,
                                            pg::RowView b) const {
    std::vector<std::string> names;
    for (size_t i = 0; i < orders.size(); ++i) {
      const pg::ValueOrder& order = orders[i];
      if (pg::identical(layout_.columns[i], a[i], b[i])) continue;
      if (a[i] && b[i] && order.equal(order.key(a.values[i]), order.key(b.values[i]))) continue;
      names.push_back(layout_.columns[i].name);
    }
    return names;
  }

  const DiffLayout& layout_;
  Workspace workspace_ = pg::make_workspace();
  KeyReader read_key_;
  KeyPrinter print_key_;
  DiffSide old_;
  DiffSide new_;
  FingerprintList old_keys_;
  Sorter unmatched_;  // by key, then side
  std::string sort_key_;
};

}  // namespace

ER_PROCEDURE(er_diff) {
  const pg::Arguments arguments(fcinfo);
  const NamedRelation before(arguments.text(0));
  const NamedRelation after(arguments.text(1));
  const DiffLayout layout(before, after, arguments.text(2), arguments.optional_text(3).value_or(""));
  const auto snapshot = pg::ReadSnapshot::of_statement({layout.old_side.query, layout.new_side.query});
  Diff diff(layout);
  diff.read();
  diff.match_identical_rows();
  diff.sort_other_rows();
  pg::ResultSet result(fcinfo);
  diff.report(result);
}

}  // namespace er::toolbox
