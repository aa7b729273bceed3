#include "stage/fingerprint_set.h"

#include <stdexcept>

namespace er::stage {

void FingerprintSet::insert(const Fingerprinted& entry) {
  if (size_ + 1 >= slots_.size()) throw std::length_error("more fingerprints than were announced");
  size_t slot = home_of(Hash128(entry.fingerprint));
  while (slots_[slot].row != 0) slot = slot + 1 == slots_.size() ? 0 : slot + 1;
  slots_[slot] = entry;
  ++size_;
}

void FingerprintSet::for_each(FunctionRef<void(const Fingerprinted&)> visit) const {
  for (const Fingerprinted& entry : slots_) {
    if (entry.row != 0) visit(entry);
  }
}

}  // namespace er::stage
