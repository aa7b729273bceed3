#include "store/change_log.h"

#include <array>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <set>

#include "base/interrupt.h"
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

void ChangeLog::explain(GlobalId first, GlobalId last, const char* action) {
  if (!explanations_.empty() && explanations_.back().action == action && explanations_.back().last + 1 == first) {
    explanations_.back().last = last;
  } else {
    explanations_.push_back({first, last, action});
  }
}

// Packs the IDs that share a change and an action into rows of the log.
class ChangeLog::Writer {
 public:
  Writer(Batch& batch, const ChangeLog& log)
      : batch_(batch), table_(open_log(batch.entity)), carried_since_(log.carried_since_) {
    for (const Explanation& explanation : log.explanations_) note_action(explanation);
  }

  void write(const std::string& relation, TouchedIds& touched) {
    VersionedTable published(batch_, relation);
    const size_t by_id = relation == "xref" ? 1 : 0;
    const bool was_empty = batch_.table(relation).filled_in == batch_.id;
    std::vector<int64_t>& marks = touched.marks_;
    boost::sort::spreadsort::integer_sort(marks.begin(), marks.end());
    if (relation != "xref") {
      const int64_t since = std::exchange(carried_since_, 0);
      for (int64_t id = batch_.id - 1; since != 0 && id >= since; --id) carry_over(id);
    } else if (touched.has_rewritten_) {
      note_net_moves(published);
    } else {
      for (const auto& [from, to] : touched.moves_) successors_[from].push_back(to);
    }

    for (size_t i = 0; i < marks.size(); ++i) {
      check_interrupts();
      const GlobalId id = marks[i] / 2;
      if (i + 1 < marks.size() && marks[i + 1] / 2 == id) continue;  // an ID's last mark says the most
      bool had_rows = marks[i] % 2 == 1;
      bool has_rows = was_empty;
      const pg::Value key = id == no_id ? pg::Value() : Int64GetDatum(id);
      for (const auto* row = was_empty ? nullptr : published.first(by_id, {key}); row != nullptr;
           row = had_rows ? nullptr : published.next(by_id)) {
        has_rows = true;
        had_rows = had_rows || published.batch_of(*row) != batch_.id;
      }
      if (const auto found = successors_.find(id); found != successors_.end() && has_rows && relation == "xref") {
        found->second.push_back(id);
      }
      if (had_rows || has_rows) add(relation, !had_rows ? "insert" : has_rows ? "update" : "delete", id);
    }
    for (auto& [kind, ids] : packs_) write_row(relation, kind.first, kind.second, {}, ids);
    packs_.clear();
    writer_->flush();
  }

 private:
  struct Span {
    GlobalId first;
    std::string_view action;
  };

  // For the parts of its span that have no action yet.
  void note_action(const Explanation& explanation) {
    for (GlobalId first = explanation.first; first <= explanation.last;) {
      auto next = actions_.lower_bound(first);
      if (next == actions_.end() || next->second.first > first) {
        const GlobalId last =
            next == actions_.end() ? explanation.last : std::min(explanation.last, next->second.first - 1);
        next = actions_.emplace_hint(next, last, Span{first, explanation.action});
      }
      first = next->first + 1;
    }
  }

  std::string_view action_of(GlobalId id) const {
    const auto found = actions_.lower_bound(id);
    return found != actions_.end() && found->second.first <= id ? found->second.action : std::string_view();
  }

  // The rules may move records on that a steward has just moved, and nobody ever sees the IDs in between.
  void note_net_moves(VersionedTable& xref) {
    xref.scan_history(batch_.id, [&](const pg::StoredRow& old) {
      const pg::StoredRow* row = xref.first(Xref::by_key, {old[Xref::source], old[Xref::key]});
      const GlobalId from = old.integer(Xref::id);
      const GlobalId to = row == nullptr ? no_id : row->integer(Xref::id);
      if (from != to && from != no_id && to != no_id) successors_[from].push_back(to);
    });
  }

  void carry_over(int64_t earlier_batch) {
    const std::array by_batch{size_t{batch_id}};
    pg::Lookup(*table_, by_batch).find({Int64GetDatum(earlier_batch)}, [&](const pg::StoredRow& row) {
      if (row.text(relation) != "xref" || !row[action] || !row[global_ids]) return;
      const char* name = carried_actions_.emplace(row.text(action)).first->c_str();
      for (const GlobalId id : pg::integers_of(row.values[global_ids])) {
        note_action({id, id, name});
        if (row[successors]) successors_.try_emplace(id, pg::integers_of(row.values[successors]));
      }
    });
  }

  void add(const std::string& relation, std::string_view change, GlobalId id) {
    if (const auto found = successors_.find(id); found != successors_.end()) {
      std::vector<GlobalId>& successors = found->second;
      std::ranges::sort(successors);
      successors.erase(std::unique(successors.begin(), successors.end()), successors.end());
      std::vector<GlobalId> alone{id};
      write_row(relation, change, action_of(id), successors, alone);
      return;
    }
    std::vector<GlobalId>& ids = packs_[{change, action_of(id)}];
    ids.push_back(id);
    if (ids.size() == ids_in_a_row) write_row(relation, change, action_of(id), {}, ids);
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
  std::unique_ptr<pg::Table> table_;
  std::unique_ptr<pg::TableWriter> writer_ = pg::TableWriter::open(*table_);
  int64_t carried_since_;
  pg::Arena row_memory_;
  std::map<GlobalId, Span> actions_;  // by the span's last ID
  std::set<std::string> carried_actions_;
  std::map<GlobalId, std::vector<GlobalId>> successors_;
  std::map<std::pair<std::string_view, std::string_view>, std::vector<GlobalId>> packs_;
};

void ChangeLog::write(Batch& batch) {
  if (touched_.empty()) return;
  Writer writer(batch, *this);
  // Backwards, xref comes first: it is its moves that give the successors.
  for (auto table = touched_.rbegin(); table != touched_.rend(); ++table) writer.write(table->first, table->second);
  touched_.clear();
}

}  // namespace er::store
