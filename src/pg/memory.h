#pragma once

#include <utility>

#include "pg/guard.h"

namespace er::pg {

// Server memory that is freed all at once.
class Arena : boost::noncopyable {
 public:
  Arena()
      : context_(call([] { return AllocSetContextCreate(CurrentMemoryContext, "er arena", ALLOCSET_DEFAULT_SIZES); })) {
  }
  ~Arena() {
    release([this] { MemoryContextDelete(context_); });
  }

  MemoryContext context() const { return context_; }
  void reset() { MemoryContextReset(context_); }

 private:
  MemoryContext context_;
};

// While it lives, the server allocates in the given memory.
class AllocateIn : boost::noncopyable {
 public:
  explicit AllocateIn(MemoryContext context) : previous_(MemoryContextSwitchTo(context)) {}
  explicit AllocateIn(const Arena& arena) : AllocateIn(arena.context()) {}
  ~AllocateIn() { MemoryContextSwitchTo(previous_); }

 private:
  MemoryContext previous_;
};

// While it lives, the server allocates in memory of its own, which is then freed.
class ScratchMemory {
  Arena memory_;
  AllocateIn scope_{memory_};
};

// Makes an object that is destroyed with `context`, for state that the server may drop without a last call.
// By then the context's children and perhaps the transaction are gone, so its destructor must not call the server.
template <typename T, typename... Args>
T* make_owned_by(MemoryContext context, Args&&... args) {
  auto* callback = static_cast<MemoryContextCallback*>(
      call([&] { return MemoryContextAllocZero(context, sizeof(MemoryContextCallback)); }));
  T* object = new T(std::forward<Args>(args)...);
  callback->func = [](void* owned) { delete static_cast<T*>(owned); };
  callback->arg = object;
  MemoryContextRegisterResetCallback(context, callback);
  return object;
}

}  // namespace er::pg
