// What the aggregates share. A group's state lies wholly in the server's memory, which counts it and drops it.
#pragma once

#include <new>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "pg/memory.h"
#include "pg/value_order.h"

struct TypeCacheEntry;

namespace er::toolbox {

inline MemoryContext aggregate_memory(FunctionCallInfo fcinfo) {
  MemoryContext memory = nullptr;
  if (AggCheckCallContext(fcinfo, &memory) == 0) {
    throw Error(sqlstate::feature_not_supported, "a part of an aggregate was called alone", "Call the aggregate.");
  }
  return memory;
}

inline void* allocate(MemoryContext memory, size_t size) {
  return pg::call([&] { return MemoryContextAllocHuge(memory, size); });
}

template <typename T>
struct ServerAllocator {
  using value_type = T;

  explicit ServerAllocator(MemoryContext memory) : memory(memory) {}
  template <typename Other>
  ServerAllocator(const ServerAllocator<Other>& other) : memory(other.memory) {}

  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may well be a pointer
  T* allocate(size_t count) { return static_cast<T*>(toolbox::allocate(memory, count * sizeof(T))); }
  void deallocate(T* block, size_t /*count*/) { pfree(block); }
  bool operator==(const ServerAllocator&) const = default;

  MemoryContext memory;
};

// Its destructor is never run, so its containers must have a ServerAllocator.
template <typename State, typename... Args>
State* make_state(MemoryContext memory, Args&&... args) {
  return new (allocate(memory, sizeof(State))) State{std::forward<Args>(args)...};
}

template <typename State>
State* state_of(FunctionCallInfo fcinfo, int argument) {
  return PG_ARGISNULL(argument) ? nullptr : reinterpret_cast<State*>(PG_GETARG_POINTER(argument));
}

inline Datum value_result(FunctionCallInfo fcinfo, pg::Value value) {
  fcinfo->isnull = !value;
  return value.value_or(0);
}

inline Datum state_result(FunctionCallInfo fcinfo, const void* state) {
  return value_result(fcinfo, state == nullptr ? pg::Value() : PointerGetDatum(state));
}

// Made at the first call from one place in a query, and kept to the query's end.
template <typename T, typename... Args>
T& per_call_site(FunctionCallInfo fcinfo, Args&&... args) {
  FmgrInfo* site = fcinfo->flinfo;
  if (site->fn_extra == nullptr) {
    const pg::AllocateIn query(site->fn_mcxt);
    site->fn_extra = pg::make_owned_by<T>(site->fn_mcxt, std::forward<Args>(args)...);
  }
  return *static_cast<T*>(site->fn_extra);
}

// An aggregate keeps values from call to call, and a function in the same query can alter their row type meanwhile.
// Reading them by the new description would crash, so the aggregates check for that first.
class RowTypeWatch {
 public:
  // Watches the named row types within a type, however deep in arrays, domains, ranges or other rows.
  explicit RowTypeWatch(Oid type) { add(type); }
  void add(Oid type);

  // Fails if the columns of one of them have changed.
  void check() {
    if (!watched_.empty()) check_watched();
  }

 private:
  struct Watched {
    const TypeCacheEntry* entry;  // the server keeps it for the whole session
    uint64 version;
    std::vector<Oid> column_types;
  };

  void check_watched();

  std::vector<Watched> watched_;
};

// The type of an aggregate's argument. A serialised state carries it, since the server tells it only to the first step.
struct ArgumentType {
  Oid type;
  Oid collation;
};

// The values of one argument.
class AggregateInput {
 public:
  explicit AggregateInput(ArgumentType type);
  AggregateInput(FunctionCallInfo fcinfo, int position);

  ArgumentType type() const { return {column_.type, column_.collation}; }
  const pg::Column& column() const { return column_; }
  const pg::ValueOrder& order() const { return order_; }

  void check_type() const { watch_.check(); }

  Datum detoasted(Datum value) const { return column_.length == -1 ? pg::detoasted(value) : value; }
  Datum copy(Datum value, MemoryContext memory) const;
  void free(Datum copy) const;

  // The bytes that make it up, valid while `value` is.
  std::string_view image(const Datum& value) const;

  int compare(Datum a, Datum b) const { return order_.compare(order_.key(a), order_.key(b)); }

  // Orders even equal values, such as 1.0 and 1.00, so that the order of the rows never decides between them.
  bool precedes(Datum a, Datum b) const {
    const int order = compare(a, b);
    return order != 0 ? order < 0 : image(a) < image(b);
  }

  // For serialised states. What is taken back is in the current memory.
  void append(std::string& out, pg::Value value) const;
  pg::Value take(ByteReader& reader) const;

 private:
  pg::Column column_;
  pg::ValueOrder order_;
  mutable RowTypeWatch watch_{column_.type};
};

}  // namespace er::toolbox
