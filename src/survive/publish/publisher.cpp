#include "survive/publish/publisher.h"

#include <string>

#include "base/bytes.h"
#include "base/sorter.h"
#include "base/vectors.h"
#include "store/records.h"
#include "survive/publish/composer.h"
#include "survive/publish/overrides.h"
#include "survive/publish/source_ranks.h"

namespace er::survive {
namespace {

using catalog::tables;

// A dataset's records in the order in which they reach the rules: by cluster, by group, least preferred source first,
// and then by key. They spill.
class SortedRecords {
 public:
  SortedRecords(const store::Records& table, const Composer& composer, std::span<const store::DerivedColumn> derived)
      : table_(table), composer_(composer), derived_(derived) {}

  // Ignores a record that is not active, or whose end date has passed.
  void add(GlobalId id, pg::RowView record) {
    const store::RecordLayout& layout = table_.layout();
    if (!layout.is_active(record) || composer_.has_ended(record)) return;
    key_.clear();
    append_sortable(key_, static_cast<uint64_t>(id));
    composer_.append_group_key(key_, record, derived_);
    append_sortable(key_, rank_of_(layout.source_of(record)));
    key_ += layout.key_of(record);
    sorted_.add(key_, pg::packed_in(packed_, table_.columns(), record));
  }

  // Fills `group` with the records of each group in turn, and visits the ID of its cluster.
  void for_each_group(Group& group, FunctionRef<void(GlobalId)> visit) {
    Sorter::Reader reader = sorted_.read();
    std::string start;  // that all sort keys of the group share
    for (bool more = reader.next(); more;) {
      group.clear();
      group.add(reader.payload());
      start = reader.key().substr(0, reader.key().size() - sizeof(uint32_t) - table_.layout().key_of(group[0]).size());
      while ((more = reader.next()) && !composer_.keeps_all() && reader.key().starts_with(start))
        group.add(reader.payload());
      visit(static_cast<GlobalId>(load_sortable<uint64_t>(start)));
    }
  }

 private:
  const store::Records& table_;
  const Composer& composer_;
  std::span<const store::DerivedColumn> derived_;
  SourceRanks rank_of_{table_.view.config};
  Sorter sorted_{table_.view.workspace};
  std::string key_;
  std::string packed_;
};

// Publishes one dataset after another, the entity's own first.
class Publisher {
 public:
  Publisher(store::Scope& scope, std::span<const GlobalId> ids, bool whole_scope, store::Output& output)
      : view_(scope.records().view), scope_(scope), wanted_ids_(ids), whole_scope_(whole_scope), output_(output) {
    if (scope.is_everything()) overrides_.list_holders();
  }

  store::Counts publish(const catalog::Dataset& dataset, const Finishing& finishing) {
    store::Records records(view_, dataset);
    Composer composer(view_.config, view_.config.survivorship_of(dataset), view_.as_of);
    SortedRecords sorted(records, composer, finishing.derived);
    if (!dataset.is_child()) {
      sort_members(sorted);
    } else if (scope_.is_everything() && with_staged_deletes_.empty()) {  // xref would still list the deleted parents
      scan_children(records, sorted);
    } else {
      look_up_children(records, sorted);
    }

    GoldenTable table(view_, dataset, finishing, output_);
    Group group(records.columns(), view_.workspace);
    pg::Arena block_memory;
    size_t block_rows = 0;
    const auto publish_group = [&](GlobalId id) {
      const pg::AllocateIn block(block_memory);
      GoldenRow& row = table.add_row(id);
      if (const std::optional<int64_t> due = composer.compose(group, row)) {
        if (due_times_.empty() || due_times_.back().first != id) due_times_.emplace_back(id, *due);
        due_times_.back().second = std::min(due_times_.back().second, *due);
      }
      if (!dataset.is_child()) {
        view_.progress.count();
        published_.live.push_back(id);
        overrides_.apply(group, row);
      }
      block_rows += group.size() + 1;
      const size_t block_bytes = group.memory_used() + MemoryContextMemAllocated(block_memory.context(), false);
      if (block_rows < view_.workspace.block_rows && block_bytes < view_.workspace.memory_limit / 16) return;
      table.flush();
      group.free_memory();
      block_memory.reset();
      block_rows = 0;
    };
    sorted.for_each_group(group, publish_group);
    if (!dataset.is_child()) list_ended_clusters();
    const pg::AllocateIn last_block(block_memory);
    table.flush();
    return table.finish(published_);
  }

  void write_due_times() {
    store::TableView table(view_, tables.due);
    store::Edits edits(table, output_);
    std::ranges::sort(due_times_);
    auto earliest = due_times_.begin();
    for (const GlobalId id : published_.live) {
      while (earliest != due_times_.end() && earliest->first < id) ++earliest;
      if (earliest != due_times_.end() && earliest->first == id) {
        edits.put({Int64GetDatum(id), Int64GetDatum(earliest->second)});
      } else {
        edits.remove_all(tables.due.by_id, {Int64GetDatum(id)});
      }
    }
    for (const GlobalId id : published_.ended) edits.remove_all(tables.due.by_id, {Int64GetDatum(id)});
    edits.finish();
  }

 private:
  bool is_wanted(GlobalId id) const { return whole_scope_ || std::ranges::binary_search(wanted_ids_, id); }

  void sort_members(SortedRecords& sorted) {
    scope_.for_each_member([&](GlobalId id, pg::RowView record) {
      if (!is_wanted(id)) return;
      if (!scope_.layout().is_active(record)) with_staged_deletes_.push_back(id);
      sorted.add(id, record);
    });
    sort_and_drop_repeats(with_staged_deletes_);
  }

  void look_up_children(store::Records& children, SortedRecords& sorted) {
    const store::RecordLayout& layout = scope_.layout();
    scope_.for_each_member([&](GlobalId id, pg::RowView member) {
      if (!is_wanted(id) || !layout.is_active(member)) return;
      children.find(tables.records.by_parent, {member[layout.source], member[layout.key]},
                    [&](const pg::StoredRow& child) { sorted.add(id, child); });
    });
  }

  // Both indexes are in the order of the parents, so they are walked side by side.
  void scan_children(store::Records& children, SortedRecords& sorted) {
    const store::RecordLayout& layout = children.layout();
    const pg::StoredRow* member = scope_.xref().first(tables.xref.by_key, {});
    children.find(tables.records.by_parent, {}, [&](const pg::StoredRow& child) {
      if (!child[layout.parent]) return;
      const std::pair parent(layout.source_of(child), child.text(layout.parent));
      for (; member != nullptr; member = scope_.xref().next(tables.xref.by_key)) {
        const auto order =
            std::pair(member->text(tables.xref.source_name), member->text(tables.xref.source_key)) <=> parent;
        if (order < 0) continue;
        if (order == 0 && (*member)[tables.xref.global_id] && is_wanted(member->integer(tables.xref.global_id)))
          sorted.add(member->integer(tables.xref.global_id), child);
        return;
      }
    });
  }

  void list_ended_clusters() {
    std::ranges::set_difference(wanted_ids_, published_.live, std::back_inserter(published_.ended));
    std::erase_if(published_.ended, [&](GlobalId id) { return std::ranges::binary_search(with_staged_deletes_, id); });
  }

  const store::View& view_;
  store::Scope& scope_;
  std::span<const GlobalId> wanted_ids_;
  bool whole_scope_;
  store::Output& output_;
  Overrides overrides_{view_};
  PublishedIds published_;
  std::vector<GlobalId> with_staged_deletes_;  // clusters with a deleted record that is not yet merged; they do not end
  std::vector<std::pair<GlobalId, int64_t>> due_times_;
};

}  // namespace

catalog::Stamp stamp_of(const catalog::Configuration& config) {
  catalog::Stamp stamp = catalog::Stamp::of_this_release().add(config.trust);
  const SourceRanks rank_of(config);
  for (const catalog::Source& source : config.sources) stamp.add(source.name).add(concat(rank_of(source.name)));
  for (const catalog::Dataset& dataset : config.datasets) {
    stamp.add(dataset.name).add(dataset.end_date_column).add(dataset.attributes);
    stamp.add(config.survivorship_of(dataset).content);
  }
  return stamp;
}

std::vector<GlobalId> due_ids(const store::View& view) {
  std::vector<GlobalId> ids;
  store::TableView table(view, tables.due);
  for (const pg::StoredRow* row = table.first(tables.due.by_time, {});
       row != nullptr && row->integer(tables.due.due_at) <= view.as_of; row = table.next(tables.due.by_time)) {
    ids.push_back(row->integer(tables.due.global_id));
  }
  return ids;
}

std::vector<store::Counts> publish(store::Scope& scope, std::span<const GlobalId> ids, bool whole_scope,
                                   FunctionRef<Finishing(const catalog::Dataset&)> finishing_of,
                                   store::Output& output) {
  const store::View& view = scope.records().view;
  view.progress.begin("publish");
  Publisher publisher(scope, ids, whole_scope, output);
  std::vector<store::Counts> counts;
  for (const catalog::Dataset& dataset : view.config.datasets)
    counts.push_back(publisher.publish(dataset, finishing_of(dataset)));
  publisher.write_due_times();
  return counts;
}

}  // namespace er::survive
