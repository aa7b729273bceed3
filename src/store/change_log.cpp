#include "store/change_log.h"

#include <array>

#include "base/interrupt.h"
#include "base/vectors.h"
#include "store/records.h"

namespace er::store {
namespace {

constexpr size_t ids_in_a_row = 900;  // so that a row fits a page
const auto& log_format = tables.change_log;

}  // namespace

TouchedIds& ChangeLog::touched(const TableView& table) {
  TouchedIds& touched = touched_[table.name()];
  touched.format_ = &table.format;
  touched.dataset_ = &table.dataset;
  return touched;
}

void ChangeLog::note_action(GlobalId id, std::string_view action) {
  const size_t number = std::ranges::find(action_names_, action) - action_names_.begin();
  if (number == action_names_.size()) action_names_.emplace_back(action);
  actions_.set_if_unset(id, number % 16);  // a note holds 4 bits, and there are nine actions
}

// Packs the IDs that share a change and an action into rows of the log.
class ChangeLog::Packer {
 public:
  Packer(const View& view, ChangeLog& log) : view_(view), log_(log), table_(view.entity.open(log_format)) {}

  void write(const std::string& relation, TouchedIds& touched) {
    TableView published(view_, *touched.format_, *touched.dataset_);
    const bool is_xref = relation == "xref";
    if (is_xref) {
      moves_ = touched.has_rewritten_ ? net_moves(published) : std::move(touched.moves_);
      sort_and_drop_repeats(moves_);
    } else {
      const int64_t since = std::exchange(log_.carried_since_, 0);
      if (since != 0) carry_over(since);
    }

    const size_t by_id = is_xref ? tables.xref.by_id : tables.golden.by_id;
    const bool was_empty = published.state().filled_in == view_.batch_id;
    touched.notes_.for_each([&](GlobalId id, unsigned note) {
      check_interrupts();
      view_.progress.count();
      bool had_rows = (note & TouchedIds::had_rows) != 0;
      bool has_rows = was_empty;
      const pg::Value key = id == no_id ? pg::Value() : Int64GetDatum(id);
      for (const auto* row = was_empty || touched.is_emptied_ ? nullptr : published.first(by_id, {key}); row != nullptr;
           row = had_rows ? nullptr : published.next(by_id)) {
        has_rows = true;
        had_rows = had_rows || published.batch_of(*row) != view_.batch_id;
      }
      if (is_xref && has_rows && !moves_from(id).empty()) lives_on_.add_bits(id, 1);
      if (had_rows || has_rows) add(relation, !had_rows ? "insert" : has_rows ? "update" : "delete", id);
    });
    for (auto& [kind, ids] : packs_) write_row(relation, kind.first, log_.action_names_[kind.second], {}, ids);
    packs_.clear();
    writer_->flush();
  }

 private:
  using Move = TouchedIds::Move;

  std::span<const Move> moves_from(GlobalId id) const {
    return {std::ranges::lower_bound(moves_, id, {}, &Move::first),
            std::ranges::upper_bound(moves_, id, {}, &Move::first)};
  }

  // The rules may move records on that a steward has just moved, and nobody ever sees the IDs in between.
  std::vector<Move> net_moves(TableView& xref) const {
    std::vector<Move> moves;
    xref.scan_history(view_.batch_id, view_.batch_id, [&](const pg::StoredRow& old) {
      const pg::StoredRow* row =
          xref.first(tables.xref.by_key, {old[tables.xref.source_name], old[tables.xref.source_key]});
      const GlobalId from = old.integer(tables.xref.global_id);
      const GlobalId to = row == nullptr ? no_id : row->integer(tables.xref.global_id);
      if (from != to && from != no_id && to != no_id) moves.emplace_back(from, to);
    });
    return moves;
  }

  // Takes up the actions and successors that earlier batches logged for xref, newest first.
  void carry_over(int64_t since) {
    pg::Lookup rows(*table_, std::array{log_format.batch_id});
    std::vector<int64_t> batches;
    for (const auto* row = rows.first_from({Int64GetDatum(since)}); row != nullptr; row = rows.next())
      batches.push_back(row->integer(log_format.batch_id));
    sort_and_drop_repeats(batches);
    for (auto batch = batches.rbegin(); batch != batches.rend(); ++batch) {
      if (*batch < view_.batch_id) carry_over(rows, *batch);
    }
  }

  void carry_over(pg::Lookup& rows, int64_t earlier_batch) {
    std::vector<Move> carried;
    rows.find({Int64GetDatum(earlier_batch)}, [&](const pg::StoredRow& row) {
      if (row.text(log_format.relation) != "xref" || !row[log_format.action]) return;
      for (const GlobalId id : pg::integers_of(row.values[log_format.global_ids])) {
        log_.note_action(id, row.text(log_format.action));
        if (!row[log_format.successors] || !moves_from(id).empty()) continue;
        for (const GlobalId heir : pg::integers_of(row.values[log_format.successors])) carried.emplace_back(id, heir);
      }
    });
    moves_.insert(moves_.end(), carried.begin(), carried.end());
    sort_and_drop_repeats(moves_);
  }

  void add(const std::string& relation, std::string_view change, GlobalId id) {
    const unsigned why = log_.actions_[id];
    if (const std::span<const Move> moves = moves_from(id); !moves.empty()) {
      std::vector<GlobalId> heirs;
      if (lives_on_[id] != 0) heirs.push_back(id);
      for (const Move& move : moves) heirs.push_back(move.second);
      sort_and_drop_repeats(heirs);
      std::vector<GlobalId> alone{id};
      return write_row(relation, change, log_.action_names_[why], heirs, alone);
    }
    std::vector<GlobalId>& ids = packs_[{change, why}];
    ids.push_back(id);
    if (ids.size() == ids_in_a_row) write_row(relation, change, log_.action_names_[why], {}, ids);
  }

  void write_row(const std::string& name, std::string_view what, std::string_view why, std::span<const GlobalId> heirs,
                 std::vector<GlobalId>& ids) {
    if (ids.empty()) return;
    const pg::AllocateIn scope(row_memory_);
    pg::Row row = table_->new_row();
    row.set(log_format.batch_id, Int64GetDatum(view_.batch_id));
    row.set(log_format.relation, pg::make_text(name));
    row.set(log_format.change, pg::make_text(what));
    if (!why.empty()) row.set(log_format.action, pg::make_text(why));
    if (!heirs.empty()) row.set(log_format.successors, pg::make_array(heirs));
    row.set(log_format.global_ids, pg::make_array(ids));
    writer_->insert(row);
    row_memory_.reset();
    ids.clear();
  }

  const View& view_;
  ChangeLog& log_;
  std::unique_ptr<pg::Table> table_;
  std::unique_ptr<pg::TableWriter> writer_ = pg::TableWriter::open(*table_);
  pg::Arena row_memory_;
  std::vector<Move> moves_;  // sorted
  IdNotes lives_on_;         // the IDs that records have left, but not all
  std::map<std::pair<std::string_view, unsigned>, std::vector<GlobalId>> packs_;
};

void ChangeLog::write(const View& view) {
  if (touched_.empty()) return;
  view.progress.begin("log changes");
  Packer packer(view, *this);
  // In reverse order of names, xref comes before the golden tables, whose entries need the moves that it shows.
  for (auto table = touched_.rbegin(); table != touched_.rend(); ++table) packer.write(table->first, table->second);
  touched_.clear();
}

}  // namespace er::store
