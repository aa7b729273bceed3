#pragma once

#include <cstdint>
#include <string>

#include "base/function_ref.h"
#include "pg/guard.h"

namespace er::store {

// Shows the running step and its count to other sessions, in place of the application's name. er.progress reads it.
class Progress : boost::noncopyable {
 public:
  explicit Progress(Oid schema) : schema_(schema) {}
  ~Progress();

  void begin(std::string step, uint64_t count = 0);
  // For a part of a longer job, which shows its own progress.
  void mute() { is_muted_ = true; }

  void count() {
    constexpr uint64_t every = 4096;
    if (++count_ % every == 0) show();
  }

  // Shows another step while `work` runs, and then goes on with this one.
  void interrupt_with(std::string step, FunctionRef<void()> work);

 private:
  void show();

  Oid schema_;
  bool is_shown_ = false;
  std::string step_;
  uint64_t count_ = 0;
  bool is_muted_ = false;
};

}  // namespace er::store
