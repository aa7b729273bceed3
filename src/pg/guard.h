// The border between the server's errors, which jump, and C++ exceptions, which unwind.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>

#include "base/error.h"
#include "base/function_ref.h"
#include "pg/server.h"

namespace er::pg {

// A server error on its way through C++ frames. It comes out whole, so a cancel stays a cancel.
class ServerError : public std::exception {
 public:
  // Takes over the error that the server is raising.
  ServerError();

  const char* what() const noexcept override { return data_->message; }
  const ErrorData& data() const { return *data_; }

  // Gives the error a hint, if it has none, and says what was being done.
  void explain(const std::string& context, const std::string& hint);

 private:
  std::shared_ptr<MemoryContextData> memory_;
  ErrorData* data_;
};

void run_guarded(FunctionRef<void()> work);

// Calls into the server. An error jumps out of `work`, so no object with a destructor may live in it.
template <typename Work>
auto call(Work&& work) {
  using Result = decltype(work());
  if constexpr (std::is_void_v<Result>) {
    run_guarded(work);
  } else {
    Result result{};
    run_guarded([&] { result = work(); });
    return result;
  }
}

// Runs C++ for the server, raising what it throws as a server error.
Datum enter(FunctionRef<Datum()> work);
void enter_void(FunctionRef<void()> work);

// For destructors that give something back to the server. After an error the abort does that instead.
void release(FunctionRef<void()> work) noexcept;

struct Failure {
  std::string message;
  std::string hint;
};

// Runs `work` in a subtransaction, which is rolled back if it throws.
void in_subtransaction(FunctionRef<void()> work);

// As in_subtransaction, but returns an error that the data caused. Cancels, a lack of memory and the like go on up.
std::optional<Failure> attempt(FunctionRef<void()> work);

// Takes each of `count` steps, going on after those that fail. One subtransaction serves up to the next failure,
// so steps must not write to the database.
void attempt_each(size_t count, FunctionRef<void(size_t)> step, FunctionRef<void(size_t, const Failure&)> failed);

// Runs `work`, adding a line of context to a server error, and a hint if it has none.
void explained(const std::string& context, const std::string& hint, FunctionRef<void()> work);

void notice(const std::string& message, const std::string& hint = {});

}  // namespace er::pg

// Defines a function that SQL can call. Its body may throw, and has `fcinfo`.
#define ER_FUNCTION(name)                                           \
  static Datum name##_body(FunctionCallInfo fcinfo);                \
  extern "C" {                                                      \
  PGDLLEXPORT Datum name(PG_FUNCTION_ARGS);                         \
  PG_FUNCTION_INFO_V1(name);                                        \
  Datum name(PG_FUNCTION_ARGS) {                                    \
    return er::pg::enter([fcinfo] { return name##_body(fcinfo); }); \
  }                                                                 \
  }                                                                 \
  static Datum name##_body([[maybe_unused]] FunctionCallInfo fcinfo)

// The same for a procedure, or for a function that returns its rows through a ResultSet. Its body returns nothing.
#define ER_PROCEDURE(name)                          \
  static void name##_work(FunctionCallInfo fcinfo); \
  ER_FUNCTION(name) {                               \
    name##_work(fcinfo);                            \
    return 0;                                       \
  }                                                 \
  static void name##_work(FunctionCallInfo fcinfo)
