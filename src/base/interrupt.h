#pragma once

#include <csignal>

namespace er {

// How plain C++ learns of a cancel. The border sets it when the library is loaded.
struct InterruptSource {
  const volatile std::sig_atomic_t* pending = nullptr;
  void (*serve)() = nullptr;
};
inline InterruptSource interrupt_source;

// Throws if the user has cancelled. Cheap enough for every turn of a loop. For the main thread only.
inline void check_interrupts() {
  if (interrupt_source.pending != nullptr && *interrupt_source.pending != 0) [[unlikely]] {
    interrupt_source.serve();
  }
}

}  // namespace er
