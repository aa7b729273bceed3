#include "toolbox/snapshots/kept_rows.h"

#include <boost/core/noncopyable.hpp>
#include <stdexcept>

#include "pg/memory.h"

extern "C" {
#include <access/heapam.h>
#include <storage/bufmgr.h>
}

namespace er::toolbox {
namespace {

// Reads rows again by their place. The executor returned them before, so it has checked privileges and taken locks.
class Fetcher : boost::noncopyable {
 public:
  Fetcher() = default;
  ~Fetcher() {
    if (BufferIsValid(buffer_)) pg::release([this] { ReleaseBuffer(buffer_); });
  }

  // Valid until the next call.
  std::string_view fetch(Relation table, ItemPointerData place) {
    HeapTupleData tuple{};
    tuple.t_self = place;
    const bool found = pg::call([&] {
      const Buffer last = buffer_;
      const bool is_there = heap_fetch(table, GetActiveSnapshot(), &tuple, &buffer_, false);
      if (BufferIsValid(last)) ReleaseBuffer(last);
      return is_there;
    });
    if (!found) throw std::logic_error("a row has left the snapshot in which it was read");
    return {reinterpret_cast<const char*>(tuple.t_data), tuple.t_len};
  }

 private:
  Buffer buffer_ = InvalidBuffer;
};

// A row older than one of its table's columns lacks that column's default, which only the table's own slot supplies.
bool lies_whole_in_table(TupleTableSlot* slot) {
  if (!TTS_IS_BUFFERTUPLE(slot)) return false;
  const auto* stored = reinterpret_cast<BufferHeapTupleTableSlot*>(slot);
  return BufferIsValid(stored->buffer) &&
         HeapTupleHeaderGetNatts(stored->base.tuple->t_data) == slot->tts_tupleDescriptor->natts;
}

}  // namespace

std::string_view heap_tuple_of(TupleTableSlot* slot) {
  const HeapTupleData* tuple = TTS_IS_HEAPTUPLE(slot) ? reinterpret_cast<HeapTupleTableSlot*>(slot)->tuple : nullptr;
  if (tuple == nullptr || HeapTupleHeaderGetNatts(tuple->t_data) != slot->tts_tupleDescriptor->natts) {
    pg::deform(slot);
    tuple = pg::call([&] { return heap_form_tuple(slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull); });
  }
  return {reinterpret_cast<const char*>(tuple->t_data), tuple->t_len};
}

TupleSlot::TupleSlot(const pg::Columns& columns) {
  TupleDesc descriptor = pg::descriptor_of(columns);
  slot_ = pg::call([&] { return MakeSingleTupleTableSlot(descriptor, &TTSOpsHeapTuple); });
}

TupleTableSlot* TupleSlot::hold(std::string_view tuple) {
  tuple_.t_data = reinterpret_cast<HeapTupleHeader>(const_cast<char*>(tuple.data()));
  tuple_.t_len = tuple.size();
  return ExecStoreHeapTuple(&tuple_, slot_, false);  // cannot fail for a slot of this kind
}

KeptRows::~KeptRows() {
  pg::release([this] {
    for (const auto& entry : tables_) table_close(entry.second, NoLock);
  });
}

TupleTableSlot* KeptRows::add(TupleTableSlot* slot) {
  if (lies_whole_in_table(slot)) {
    Relation& table = tables_[slot->tts_tableOid];
    if (table == nullptr) table = pg::call([&] { return table_open(slot->tts_tableOid, AccessShareLock); });
    places_.add({slot->tts_tableOid, slot->tts_tid});
    return slot;
  }
  const std::string_view tuple = heap_tuple_of(slot);
  places_.add({InvalidOid, {}});
  copies_.add({}, tuple);
  return slot_.hold(tuple);
}

void KeptRows::revisit(FunctionRef<bool(uint32_t)> is_wanted, FunctionRef<void(TupleTableSlot*)> visit) {
  Sorter::Reader copies = copies_.read();
  Fetcher fetcher;
  pg::Arena memory;
  uint32_t row = 0;
  places_.for_each([&](const Place& place) {
    if (place.table == InvalidOid) copies.next();
    if (!is_wanted(++row)) return;
    const pg::AllocateIn scope(memory);
    visit(slot_.hold(place.table == InvalidOid ? copies.payload() : fetcher.fetch(tables_.at(place.table), place.tid)));
    memory.reset();
  });
}

}  // namespace er::toolbox
