#pragma once

#include <cstdint>
#include <string>

#include "pg/guard.h"

namespace er::store {

// Shows the running step and its count to other sessions, in place of the application's name. er.progress reads it.
class Progress {
 public:
  explicit Progress(Oid schema) : schema_(schema) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void begin(std::string step, uint64_t count = 0);
  // For a part of a longer job, which shows its own progress.
  void mute() { is_muted_ = true; }

  void count() {
    constexpr uint64_t every = 4096;
    if (++count_ % every == 0) show();
  }

  // Shows another step for as long as it lives.
  class Aside {
   public:
    Aside(Progress& progress, std::string step) : progress_(progress), step_(progress.step_), count_(progress.count_) {
      progress.begin(std::move(step));
    }
    Aside(const Aside&) = delete;
    Aside& operator=(const Aside&) = delete;
    ~Aside() { progress_.begin(std::move(step_), count_); }

   private:
    Progress& progress_;
    std::string step_;
    uint64_t count_;
  };

 private:
  void show();

  Oid schema_;
  bool is_shown_ = false;
  std::string step_;
  uint64_t count_ = 0;
  bool is_muted_ = false;
};

}  // namespace er::store
