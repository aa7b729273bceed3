#include "survive/publish/children.h"

#include "survive/publish/member_key.h"

namespace er::survive {

using store::Records;
using store::Xref;

Children::Children(store::Batch& batch, const store::Dataset& dataset, const SourceRanks& rank_of)
    : records_(batch, dataset),
      member_layout_(batch.entity.main_dataset()),
      rank_of_(rank_of),
      sorted_(batch.workspace) {}

std::string_view Children::packed(pg::RowView child) {
  packed_.clear();
  pg::pack(records_.columns(), child, packed_);
  return packed_;
}

// Both indexes are in the order of the parents, so they are walked side by side.
void Children::sort_all(Xref& xref, FunctionRef<bool(GlobalId)> is_wanted) {
  const store::RecordLayout& layout = records_.layout();
  std::string key;
  const pg::StoredRow* member = xref.first(Xref::by_key, {});
  records_.find(Records::by_parent, {}, [&](const pg::StoredRow& child) {
    if (!layout.is_active(child) || !child[layout.parent]) return;
    const std::pair parent(layout.source_of(child), child.text(layout.parent));
    for (; member != nullptr; member = xref.next(Xref::by_key)) {
      const auto order = std::pair(member->text(Xref::source), member->text(Xref::key)) <=> parent;
      if (order < 0) continue;
      if (order > 0 || !(*member)[Xref::id] || !is_wanted(member->integer(Xref::id))) return;
      write_member_key(key, member->integer(Xref::id), rank_of_(parent.first), layout.key_of(child));
      return sorted_.add(key, packed(child));
    }
  });
  has_more_ = reader_.emplace(sorted_.read()).next();
}

std::span<const pg::RowView> Children::of(GlobalId id, Group& members, MemoryContext memory) {
  rows_.clear();
  reader_ ? take_sorted(id, members, memory) : look_up(members, memory);
  return rows_;
}

void Children::take_sorted(GlobalId id, Group& members, MemoryContext memory) {
  // xref still lists a record whose delete is staged but not yet merged.
  parents_.clear();
  members.for_each([&](uint32_t, pg::RowView member) {
    parents_.emplace_back(member_layout_.source_of(member), member_layout_.key_of(member));
  });
  std::ranges::sort(parents_);
  const store::RecordLayout& layout = records_.layout();
  for (; has_more_ && id_in(reader_->key()) <= id; has_more_ = reader_->next()) {
    const pg::RowView child = pg::unpack_copy(records_.columns(), reader_->payload(), memory);
    if (std::ranges::binary_search(
            parents_, std::pair<std::string, std::string>(layout.source_of(child), child.text(layout.parent)))) {
      rows_.push_back(child);
    }
  }
}

void Children::look_up(Group& members, MemoryContext memory) {
  const store::RecordLayout& layout = records_.layout();
  members.for_each([&](uint32_t, pg::RowView member) {
    records_.find(Records::by_parent, {member[member_layout_.source], member[member_layout_.key]},
                  [&](const pg::StoredRow& child) {
                    if (layout.is_active(child))
                      rows_.push_back(pg::unpack_copy(records_.columns(), packed(child), memory));
                  });
  });
  std::ranges::sort(
      rows_, {}, [&](pg::RowView child) { return std::pair(rank_of_(layout.source_of(child)), layout.key_of(child)); });
}

}  // namespace er::survive
