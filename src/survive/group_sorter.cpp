#include "survive/group_sorter.h"

#include <bit>

#include "base/bytes.h"
#include "base/interrupt.h"
#include "base/sorter.h"
#include "pg/memory.h"

extern "C" {
#include <utils/tuplesort.h>
#include <utils/typcache.h>
}

namespace er::survive {
namespace {

// Appends the sign and the length, then only the bytes that are needed: the sorter is quickest on keys of 8 bytes.
void append_integer(std::string& key, int64_t number) {
  const int size = (static_cast<int>(std::bit_width(static_cast<uint64_t>(number < 0 ? ~number : number))) + 7) / 8;
  key += static_cast<char>(number < 0 ? 0x3f - size : 0x40 + size);
  key += bytes_of(big_endian(static_cast<uint64_t>(number))).substr(sizeof number - size);
}

// Ends in two zero bytes, which sort before all that could follow.
void append_bytes(std::string& key, std::string_view bytes) {
  key += '\1';
  for (size_t zero = 0; (zero = bytes.find('\0')) != std::string_view::npos; bytes.remove_prefix(zero + 1)) {
    key.append(bytes, 0, zero + 1) += '\1';
  }
  key.append(bytes).append(2, '\0');
}

// Tells where each run of equal keys starts.
class RunFinder {
 public:
  explicit RunFinder(std::span<const KeyColumn> keys) : keys_(keys), last_(keys.size()) {}

  // `key_at` gives the key of a column, as pg::ValueOrder::key makes it.
  bool starts_run(FunctionRef<pg::Value(size_t)> key_at) {
    size_t same = 0;
    for (; same < keys_.size() && last_[same]; ++same) {
      const pg::Value key = key_at(same);
      if (!key || !keys_[same].order.equal(*last_[same], *key)) break;
    }
    if (same == keys_.size()) return false;
    memory_.reset();
    const pg::AllocateIn scope(memory_);
    for (size_t i = 0; i < keys_.size(); ++i) last_.set(i, pg::copy_value(keys_[i].stored_as, key_at(i)));
    return true;
  }

 private:
  std::span<const KeyColumn> keys_;
  pg::Arena memory_;
  pg::Row last_;
};

pg::Value key_in(pg::RowView row, const KeyColumn& key) {
  return row.nulls[key.position] ? pg::Value() : key.order.key(row.values[key.position]);
}

class ByteSorter : public GroupSorter {
 public:
  ByteSorter(std::span<const KeyColumn> keys, Workspace& workspace) : keys_(keys), sorter_(workspace) {}

  void add(std::string_view payload, pg::RowView row) override {
    key_.clear();
    bool has_null = false;
    for (const KeyColumn& column : keys_) {
      const pg::Value key = key_in(row, column);
      if (!key) {
        key_ += '\xff';
        has_null = true;
      } else if (column.order.form() == pg::ValueOrder::Form::integer) {
        append_integer(key_, column.order.integer(*key));
      } else {
        append_bytes(key_, column.order.bytes(*key));
      }
    }
    if (has_null) append_integer(key_, static_cast<int64_t>(sorter_.size()));  // It makes the key unique.
    if (key_.size() < sizeof(uint64_t)) key_.resize(sizeof(uint64_t));
    sorter_.add(key_, payload);
  }

  void read(FunctionRef<void(std::string_view)> visit, FunctionRef<void()> end_group) override {
    Sorter::Reader reader = sorter_.read();
    for (bool more = reader.next(); more; end_group()) {
      for (key_ = reader.key(); more && reader.key() == key_; more = reader.next()) visit(reader.payload());
    }
  }

 protected:
  std::span<const KeyColumn> keys_;
  Sorter sorter_;
  std::string key_;
};

// Its sort key is the number of the row that started the run.
class RunKeeper final : public ByteSorter {
 public:
  using ByteSorter::ByteSorter;

  void add(std::string_view payload, pg::RowView row) override {
    if (runs_.starts_run([&](size_t i) { return key_in(row, keys_[i]); })) key_ = bytes_of(big_endian(sorter_.size()));
    sorter_.add(key_, payload);
  }

 private:
  RunFinder runs_{keys_};
};

// Has the server sort tuples of the keys, the row's number and the payload.
class OperatorSorter final : public GroupSorter, boost::noncopyable {
 public:
  OperatorSorter(std::span<const KeyColumn> keys, const Workspace& workspace) : keys_(keys) {
    const pg::AllocateIn scope(memory_);
    pg::Columns sorted;
    for (const KeyColumn& key : keys) sorted.push_back(key.stored_as);
    sorted.push_back(pg::Column::of("number", INT8OID));
    std::vector<AttrNumber> numbers;
    std::vector<Oid> operators;
    std::vector<Oid> collations;
    const auto nulls_first = std::make_unique<bool[]>(sorted.size());
    for (size_t i = 0; i < sorted.size(); ++i) {
      const TypeCacheEntry* type =
          pg::call([&] { return lookup_type_cache(sorted[i].type, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR); });
      numbers.push_back(static_cast<AttrNumber>(i + 1));
      operators.push_back(i < keys.size() && keys[i].descending ? type->gt_opr : type->lt_opr);
      collations.push_back(sorted[i].collation);
      nulls_first[i] = i < keys.size() && keys[i].nulls_first;
    }
    sorted.push_back(pg::Column::of("payload", BYTEAOID));
    TupleDesc descriptor = pg::descriptor_of(sorted);
    const auto kilobytes = static_cast<int>(workspace.memory_limit / 4 / 1024);  // Other sorters may hold the rest.
    pg::call([&] {
      in_ = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);
      out_ = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
      state_ = tuplesort_begin_heap(descriptor, static_cast<int>(numbers.size()), numbers.data(), operators.data(),
                                    collations.data(), nulls_first.get(), kilobytes, nullptr, TUPLESORT_NONE);
    });
  }
  ~OperatorSorter() override {
    pg::release([this] { tuplesort_end(state_); });
  }

  void add(std::string_view payload, pg::RowView row) override {
    size_t column = 0;
    const auto put = [&](pg::Value value) {
      in_->tts_values[column] = value.value_or(0);
      in_->tts_isnull[column++] = !value;
    };
    for (const KeyColumn& key : keys_) put(key_in(row, key));
    put(Int64GetDatum(rows_++));
    put(pg::make_text(payload));
    pg::call([&] {
      tuplesort_puttupleslot(state_, ExecStoreVirtualTuple(in_));
      ExecClearTuple(in_);
    });
  }

  void read(FunctionRef<void(std::string_view)> visit, FunctionRef<void()> end_group) override {
    pg::call([&] { tuplesort_performsort(state_); });
    for (int64_t i = 0; pg::call([&] { return tuplesort_gettupleslot(state_, true, false, out_, nullptr); }); ++i) {
      check_interrupts();
      const pg::RowView row = pg::deform(out_);
      if (runs_.starts_run([&](size_t column) { return row[column]; }) && i > 0) end_group();
      visit(row.text(keys_.size() + 1));
    }
    if (rows_ > 0) end_group();
  }

 private:
  std::span<const KeyColumn> keys_;
  RunFinder runs_{keys_};
  pg::Arena memory_;
  TupleTableSlot* in_ = nullptr;
  TupleTableSlot* out_ = nullptr;
  Tuplesortstate* state_ = nullptr;
  int64_t rows_ = 0;
};

}  // namespace

KeyColumn::KeyColumn(const pg::Column& column, size_t position) : position(position), order(column), stored_as(column) {
  if (!order.is_by_text()) return;
  stored_as = pg::Column::of("key", TEXTOID);
  stored_as.collation = C_COLLATION_OID;
}

std::unique_ptr<GroupSorter> sort_by_bytes(std::span<const KeyColumn> keys, Workspace& workspace) {
  return std::make_unique<ByteSorter>(keys, workspace);
}

std::unique_ptr<GroupSorter> sort_by_operators(std::span<const KeyColumn> keys, Workspace& workspace) {
  return std::make_unique<OperatorSorter>(keys, workspace);
}

std::unique_ptr<GroupSorter> keep_in_order(std::span<const KeyColumn> keys, Workspace& workspace) {
  return std::make_unique<RunKeeper>(keys, workspace);
}

}  // namespace er::survive
