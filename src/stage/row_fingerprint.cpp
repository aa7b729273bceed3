#include "stage/row_fingerprint.h"

namespace er::stage {

Hash128 RowFingerprint::operator()(TupleTableSlot* slot) {
  // A tuple that holds all of its values is hashed where it lies, with its null bitmap, without taking it apart.
  if (TTS_IS_BUFFERTUPLE(slot) || TTS_IS_HEAPTUPLE(slot)) {
    const HeapTupleData* tuple = reinterpret_cast<HeapTupleTableSlot*>(slot)->tuple;
    if (tuple != nullptr && !HeapTupleHasExternal(tuple) && HeapTupleHeaderGetNatts(tuple->t_data) == columns_.size()) {
      const auto* bits = reinterpret_cast<const char*>(tuple->t_data->t_bits);
      return hash128({bits, tuple->t_len - SizeofHeapTupleHeader}, HeapTupleHasNulls(tuple) ? 1 : 2);
    }
  }
  return hash128(pg::packed_in(packed_, columns_, pg::deform(slot)));
}

}  // namespace er::stage
