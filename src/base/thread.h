#pragma once

#include <pthread.h>

#include <csignal>
#include <exception>
#include <thread>
#include <utility>

namespace er {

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
