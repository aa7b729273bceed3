#include "survive/publish/publisher.h"

#include "survive/publish/member_key.h"

namespace er::survive {

void DueTimes::append_due(int64_t as_of, std::vector<GlobalId>& ids) {
  constexpr size_t by_time = 1;
  for (const pg::StoredRow* row = first(by_time, {}); row != nullptr && row->integer(1) <= as_of; row = next(by_time)) {
    ids.push_back(row->integer(0));
  }
}

Publisher::PublishedDataset::PublishedDataset(store::Batch& batch, const store::Dataset& dataset,
                                              const store::ConfigRow* setting, Finishing finishing)
    : dataset(dataset),
      composer(batch.entity, dataset, setting, batch.as_of),
      table(batch, dataset, std::move(finishing)) {}

Publisher::Publisher(store::Batch& batch, FunctionRef<Finishing(const store::Dataset&)> finishing_of)
    : batch_(batch),
      layout_(batch.entity.main_dataset()),
      rank_of_(batch.entity),
      overrides_(batch),
      due_times_(batch) {
  const store::ConfigRows settings = batch.entity.rules("er_survivorship");
  for (const store::Dataset& dataset : batch.entity.datasets()) {
    const auto setting =
        std::ranges::find(settings, dataset.name, [](const store::ConfigRow& row) { return row.text("dataset"); });
    datasets_.emplace_back(batch, dataset, setting == settings.end() ? nullptr : &*setting, finishing_of(dataset));
    if (dataset.is_child()) datasets_.back().children.emplace(batch, dataset, rank_of_);
  }
}

store::Stamp Publisher::stamp(const store::Entity& entity) {
  store::Stamp stamp = store::Stamp::of_this_release();
  stamp.add(entity.rules("er_survivorship")).add(entity.config("er_trust")).add(entity.config("er_datasets"));
  const SourceRanks rank_of(entity);
  std::map<uint16_t, std::string> ranked;
  for (const store::ConfigRow& source : entity.config("er_sources"))
    ranked[rank_of(source.text("source_name"))] = source.text("source_name");
  for (const auto& [rank, source] : ranked) stamp.add(source);
  for (const store::Dataset& dataset : entity.datasets()) stamp.add(dataset.attributes);
  return stamp;
}

void Publisher::sort_members(store::Scope& scope, std::span<const GlobalId> ids, bool whole_scope, Sorter& members) {
  std::string key;
  scope.for_each_member([&](GlobalId id, pg::RowView record) {
    if (!whole_scope && !std::ranges::binary_search(ids, id)) return;
    write_member_key(key, id, rank_of_(layout_.source_of(record)), layout_.key_of(record));
    packed_.clear();
    if (layout_.is_active(record)) pg::pack(scope.records().columns(), record, packed_);
    members.add(key, packed_);
  });
}

store::Counts Publisher::publish(store::Scope& scope, std::span<const GlobalId> ids, bool whole_scope) {
  batch_.progress.begin("publish");
  if (scope.is_everything()) overrides_.read_all();
  Sorter sorted(batch_.workspace);
  sort_members(scope, ids, whole_scope, sorted);
  for (PublishedDataset& published : datasets_) {
    if (!published.children || !scope.is_everything()) continue;
    published.children->sort_all(scope.xref(),
                                 [&](GlobalId id) { return whole_scope || std::ranges::binary_search(ids, id); });
  }

  Group members(scope.records().columns(), batch_.workspace);
  Group child_group(scope.records().columns(), batch_.workspace);
  const pg::AllocateIn block(block_memory_);
  Sorter::Reader reader = sorted.read();
  bool more = reader.next();
  while (more || !ids.empty()) {
    const GlobalId id =
        !more || (!ids.empty() && ids.front() < id_in(reader.key())) ? ids.front() : id_in(reader.key());
    if (!ids.empty() && ids.front() == id) ids = ids.subspan(1);
    members.clear();
    bool has_members = false;
    for (; more && id_in(reader.key()) == id; more = reader.next()) {
      has_members = true;
      if (!reader.payload().empty()) members.add(reader.payload());
    }
    // Deletes that are staged but not yet merged supply no values, and end no cluster.
    if (!has_members || members.size() > 0) publish_cluster(id, members, child_group);
    const size_t block_bytes = members.memory_used() + MemoryContextMemAllocated(block_memory_.context(), false);
    if (block_rows_ < batch_.workspace.block_rows && block_bytes < batch_.workspace.memory_limit / 16) continue;
    flush();
    members.free_memory();
  }
  flush();
  for (PublishedDataset& published : datasets_) {
    published.table.sync();
    if (published.children) batch_.add_step("survive", {}, published.dataset.name).counts = published.table.counts();
  }
  due_times_.sync();
  return datasets_.front().table.counts();
}

void Publisher::publish_cluster(GlobalId id, Group& members, Group& child_group) {
  batch_.progress.count();
  block_rows_ += members.size() + 1;
  std::optional<int64_t> due;
  for (PublishedDataset& published : datasets_) {
    published.table.begin_cluster(id);
    if (members.size() == 0) continue;
    if (published.children) {
      const std::span<const pg::RowView> children = published.children->of(id, members, block_memory_.context());
      block_rows_ += children.size();
      due = earlier_of(due, published.composer.compose_children(children, child_group, published.table));
      continue;
    }
    due = published.composer.compose(members, published.table);
    overrides_.for_each_of(members, [&](pg::RowView holder, size_t attribute, pg::Value value) {
      GoldenRow& row = published.composer.last_row();
      row.values.set(attribute, value);
      row.origins[attribute] = {
          holder, published.table.origins().number_of(published.dataset.attributes[attribute].name, "override"),
          GoldenRow::State::pinned};
    });
  }
  if (due) {
    due_times_.put({Int64GetDatum(id), Int64GetDatum(*due)});
  } else {
    due_times_.remove_all(0, {Int64GetDatum(id)});
  }
}

void Publisher::flush() {
  for (PublishedDataset& published : datasets_) published.table.flush();
  block_memory_.reset();
  block_rows_ = 0;
}

}  // namespace er::survive
