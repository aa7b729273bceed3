#include "pg/guard.h"

#include <new>
#include <utility>

extern "C" {
#include <utils/resowner.h>
}

namespace er::pg {
namespace {

// A destructor cannot throw, so its error waits here for the way out.
std::exception_ptr error_in_release;

// No error may be raised while an exception is being handled, so a failure to allocate gives null.
char* copy_or_null(const char* text) {
  if (text == nullptr || *text == '\0') return nullptr;
  const size_t size = strlen(text) + 1;
  void* copy = palloc_extended(size, MCXT_ALLOC_NO_OOM | MCXT_ALLOC_HUGE);
  return copy == nullptr ? nullptr : static_cast<char*>(memcpy(copy, text, size));
}

ErrorData describe(int sqlerrcode, const char* message) {
  ErrorData data{};
  data.elevel = ERROR;
  data.sqlerrcode = sqlerrcode;
  data.message = copy_or_null(message);
  return data;
}

bool comes_from_data(int sqlerrcode) {
  switch (ERRCODE_TO_CATEGORY(sqlerrcode)) {
    case ERRCODE_CONNECTION_EXCEPTION:
    case ERRCODE_INVALID_TRANSACTION_STATE:
    case ERRCODE_TRANSACTION_ROLLBACK:
    case ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION:
    case ERRCODE_INSUFFICIENT_RESOURCES:
    case ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE:
    case ERRCODE_OPERATOR_INTERVENTION:
    case ERRCODE_SYSTEM_ERROR:
      return sqlerrcode == ERRCODE_SYNTAX_ERROR;  // some types' input functions raise it
    default:
      return sqlerrcode != ERRCODE_DATA_CORRUPTED && sqlerrcode != ERRCODE_INDEX_CORRUPTED;
  }
}

// Restores the server's error handling however a guarded call ends.
class SavedErrorStacks {
 public:
  ~SavedErrorStacks() { restore(); }
  void restore() const {
    PG_exception_stack = handler_;
    error_context_stack = context_;
  }

 private:
  sigjmp_buf* handler_ = PG_exception_stack;
  ErrorContextCallback* context_ = error_context_stack;
};

// Moves the error that the server is raising to a memory context of its own. Copying it can raise another, for lack of
// memory, which must not jump over C++ frames either.
ErrorData* take_error() {
  MemoryContext caller = CurrentMemoryContext;
  volatile MemoryContext memory = nullptr;
  ErrorData* volatile copy = nullptr;
  {
    const SavedErrorStacks saved;
    sigjmp_buf handler;
    if (sigsetjmp(handler, 0) == 0) {
      PG_exception_stack = &handler;
      error_context_stack = nullptr;
      memory = AllocSetContextCreate(TopMemoryContext, "er error", ALLOCSET_SMALL_SIZES);
      MemoryContextSwitchTo(memory);
      copy = CopyErrorData();
    }
  }
  MemoryContextSwitchTo(caller);
  FlushErrorState();
  if (copy != nullptr) return copy;
  if (memory != nullptr) MemoryContextDelete(memory);
  throw std::bad_alloc();
}

}  // namespace

ServerError::ServerError() : data_(take_error()) {
  memory_.reset(GetMemoryChunkContext(data_), [](MemoryContext memory) {
    if (MemoryContextGetParent(memory) == TopMemoryContext) MemoryContextDelete(memory);
  });
}

void ServerError::explain(const std::string& context, const std::string& hint) {
  const std::string lines = data_->context == nullptr ? context : concat(data_->context, "\n", context);
  MemoryContext caller = MemoryContextSwitchTo(memory_.get());
  data_->context = copy_or_null(lines.c_str());
  // The server's hint on a date names DateStyle, which has no say here.
  const bool misleads = data_->sqlerrcode == ERRCODE_DATETIME_FIELD_OVERFLOW && !hint.empty();
  if (data_->hint == nullptr || misleads) data_->hint = copy_or_null(hint.c_str());
  data_->cursorpos = 0;  // it would point into the user's statement, which is not what failed
  MemoryContextSwitchTo(caller);
}

void run_guarded(FunctionRef<void()> work) {
  const SavedErrorStacks saved;
  MemoryContext memory = CurrentMemoryContext;
  sigjmp_buf handler;
  if (sigsetjmp(handler, 0) != 0) {
    saved.restore();
    MemoryContextSwitchTo(memory);
    throw ServerError();
  }
  PG_exception_stack = &handler;
  work();
}

Datum enter(FunctionRef<Datum()> work) {
  ErrorData* server_error = nullptr;
  ErrorData own_error;
  try {
    const Datum result = work();
    if (error_in_release) std::rethrow_exception(std::exchange(error_in_release, nullptr));
    return result;
  } catch (const ServerError& error) {
    // The copy must outlive the exception; the abort frees it.
    server_error = const_cast<ErrorData*>(&error.data());
    MemoryContextSetParent(GetMemoryChunkContext(server_error), CurTransactionContext);
  } catch (const Error& error) {
    const char* code = error.sqlstate;
    own_error = describe(MAKE_SQLSTATE(code[0], code[1], code[2], code[3], code[4]), error.what());
    own_error.hint = copy_or_null(error.hint.c_str());
    own_error.detail = copy_or_null(error.detail.c_str());
  } catch (const std::bad_alloc&) {
    own_error = describe(ERRCODE_OUT_OF_MEMORY, nullptr);
    own_error.message = const_cast<char*>("out of memory");
    own_error.hint = const_cast<char*>("Lower er.work_mem, so that work spills to disk sooner.");
  } catch (const std::exception& error) {
    own_error = describe(ERRCODE_INTERNAL_ERROR, error.what());
  }
  error_in_release = nullptr;
  if (server_error != nullptr) ReThrowError(server_error);
  ThrowErrorData(&own_error);
  pg_unreachable();
}

void enter_void(FunctionRef<void()> work) {
  enter([&]() -> Datum {
    work();
    return 0;
  });
}

void release(FunctionRef<void()> work) noexcept {
  if (std::uncaught_exceptions() > 0 || error_in_release) return;
  try {
    run_guarded(work);
  } catch (...) {
    error_in_release = std::current_exception();
  }
}

void in_subtransaction(FunctionRef<void()> work) {
  MemoryContext memory = CurrentMemoryContext;
  ResourceOwner owner = CurrentResourceOwner;
  const auto end_with = [&](void (*end)()) {
    call(end);
    MemoryContextSwitchTo(memory);
    CurrentResourceOwner = owner;
  };
  call([] { BeginInternalSubTransaction(nullptr); });
  MemoryContextSwitchTo(memory);
  try {
    work();
  } catch (...) {
    end_with([] { RollbackAndReleaseCurrentSubTransaction(); });
    throw;
  }
  end_with([] { ReleaseCurrentSubTransaction(); });
}

std::optional<Failure> attempt(FunctionRef<void()> work) {
  try {
    in_subtransaction(work);
    return std::nullopt;
  } catch (const ServerError& error) {
    if (!comes_from_data(error.data().sqlerrcode)) throw;
    return Failure{error.what(), error.data().hint == nullptr ? "" : error.data().hint};
  }
}

void attempt_each(size_t count, FunctionRef<void(size_t)> step, FunctionRef<void(size_t, const Failure&)> failed) {
  for (size_t i = 0; i < count; ++i) {
    const std::optional<Failure> failure = attempt([&] {
      for (; i < count; ++i) step(i);
    });
    if (failure) failed(i, *failure);
  }
}

void explained(const std::string& context, const std::string& hint, FunctionRef<void()> work) {
  try {
    work();
  } catch (ServerError& error) {
    if (error.data().sqlerrcode != ERRCODE_QUERY_CANCELED) error.explain(context, hint);
    throw;
  }
}

void notice(const std::string& message, const std::string& hint) {
  call([&] { ereport(NOTICE, errmsg("%s", message.c_str()), hint.empty() ? 0 : errhint("%s", hint.c_str())); });
}

}  // namespace er::pg
