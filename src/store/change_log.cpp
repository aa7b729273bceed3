#include "store/change_log.h"

#include <array>

#include "base/interrupt.h"
#include "base/vectors.h"
#include "store/records.h"

namespace er::store {
namespace {

constexpr size_t ids_in_a_row = 900;  // so that a row fits a page
enum LogColumn : size_t { batch_id, relation, change, action, successors, global_ids };

std::unique_ptr<pg::Table> open_log(const Entity& entity) {
  return entity.open("er_change_log", {{"batch_id", INT8OID},
                                       {"relation", TEXTOID},
                                       {"change", TEXTOID},
                                       {"action", TEXTOID},
                                       {"successors", INT8ARRAYOID},
                                       {"global_ids", INT8ARRAYOID}});
}

}  // namespace

void ChangeLog::explain(GlobalId id, std::string_view action) {
  const size_t number = std::ranges::find(action_names_, action) - action_names_.begin();
  if (number == action_names_.size()) action_names_.emplace_back(action);
  actions_.set_if_unset(id, number % 16);  // there are nine
}

// Packs the IDs that share a change and an action into rows of the log.
class ChangeLog::Writer {
 public:
  Writer(Batch& batch, ChangeLog& log) : batch_(batch), log_(log), table_(open_log(batch.entity)) {}

  void write(const std::string& relation, TouchedIds& touched) {
    VersionedTable published(batch_, relation);
    const bool is_xref = relation == "xref";
    if (is_xref) {
      moves_ = touched.has_rewritten_ ? net_moves(published) : std::move(touched.moves_);
      sort_and_drop_repeats(moves_);
    } else {
      const int64_t since = std::exchange(log_.carried_since_, 0);
      for (int64_t id = batch_.id - 1; since != 0 && id >= since; --id) carry_over(id);
    }

    const size_t by_id = is_xref ? 1 : 0;
    const bool was_empty = batch_.table(relation).filled_in == batch_.id;
    touched.notes_.for_each([&](GlobalId id, unsigned note) {
      check_interrupts();
      batch_.progress.count();
      bool had_rows = (note & TouchedIds::had_rows) != 0;
      bool has_rows = was_empty;
      const pg::Value key = id == no_id ? pg::Value() : Int64GetDatum(id);
      for (const auto* row = was_empty || touched.is_emptied_ ? nullptr : published.first(by_id, {key}); row != nullptr;
           row = had_rows ? nullptr : published.next(by_id)) {
        has_rows = true;
        had_rows = had_rows || published.batch_of(*row) != batch_.id;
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
  std::vector<Move> net_moves(VersionedTable& xref) const {
    std::vector<Move> moves;
    xref.scan_history(batch_.id, [&](const pg::StoredRow& old) {
      const pg::StoredRow* row = xref.first(Xref::by_key, {old[Xref::source], old[Xref::key]});
      const GlobalId from = old.integer(Xref::id);
      const GlobalId to = row == nullptr ? no_id : row->integer(Xref::id);
      if (from != to && from != no_id && to != no_id) moves.emplace_back(from, to);
    });
    return moves;
  }

  void carry_over(int64_t earlier_batch) {
    std::vector<Move> carried;
    const std::array by_batch{size_t{batch_id}};
    pg::Lookup(*table_, by_batch).find({Int64GetDatum(earlier_batch)}, [&](const pg::StoredRow& row) {
      if (row.text(relation) != "xref" || !row[action] || !row[global_ids]) return;
      for (const GlobalId id : pg::integers_of(row.values[global_ids])) {
        log_.explain(id, row.text(action));
        if (!row[successors] || !moves_from(id).empty()) continue;
        for (const GlobalId heir : pg::integers_of(row.values[successors])) carried.emplace_back(id, heir);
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
    row.set(batch_id, Int64GetDatum(batch_.id));
    row.set(relation, pg::make_text(name));
    row.set(change, pg::make_text(what));
    if (!why.empty()) row.set(action, pg::make_text(why));
    if (!heirs.empty()) row.set(successors, pg::make_array(heirs));
    row.set(global_ids, pg::make_array(ids));
    writer_->insert(row);
    row_memory_.reset();
    ids.clear();
  }

  Batch& batch_;
  ChangeLog& log_;
  std::unique_ptr<pg::Table> table_;
  std::unique_ptr<pg::TableWriter> writer_ = pg::TableWriter::open(*table_);
  pg::Arena row_memory_;
  std::vector<Move> moves_;  // sorted
  IdNotes lives_on_;         // the IDs that records have left, but not all
  std::map<std::pair<std::string_view, unsigned>, std::vector<GlobalId>> packs_;
};

void ChangeLog::write(Batch& batch) {
  if (touched_.empty()) return;
  batch.progress.begin("log changes");
  Writer writer(batch, *this);
  // Backwards, xref comes first: it tells which IDs are among their own successors.
  for (auto table = touched_.rbegin(); table != touched_.rend(); ++table) writer.write(table->first, table->second);
  touched_.clear();
}

}  // namespace er::store
