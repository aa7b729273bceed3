#pragma once

#include <pthread.h>

#include <csignal>
#include <cstdlib>
#include <exception>
#include <thread>
#include <utility>

namespace er {

// Exceptions need the C++ library's thread-local storage. Unless the server itself is linked with that library, as it
// is with ICU, a thread gets the storage at its first throw, and the process ends if there is no memory then. This
// claims it while there is some, and returns false if there is none.
inline bool prepare_to_throw() noexcept {
  void* volatile room = std::malloc(size_t{64} << 10);
  if (room == nullptr) return false;
  std::free(room);
  [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
  return true;
}

// A thread that takes no signals, since the server's handlers must run on the main thread.
// If the system has none to spare, the result is not joinable and `work` is not done.
template <typename Work>
std::jthread try_to_start(Work&& work) noexcept {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);  // a new thread inherits the mask
  std::jthread thread;
  try {
    thread = std::jthread(std::forward<Work>(work));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the caller does without
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

}  // namespace er
