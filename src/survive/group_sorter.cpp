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

// Its sign and length, then only the bytes that it needs: the sorter is quickest on keys of 8 bytes.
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

class ByteSorter final : public GroupSorter {
 public:
  ByteSorter(std::span<const KeyColumn> keys, Workspace& workspace) : keys_(keys), sorter_(workspace) {}

  void add(std::string_view tuple, pg::RowView row) override {
    key_.clear();
    for (const auto& [position, order] : keys_) {
      if (row.nulls[position]) {
        key_ += '\xff';
      } else if (order.form() == pg::ValueOrder::Form::integer) {
        append_integer(key_, order.integer(row.values[position]));
      } else {
        append_bytes(key_, order.bytes(order.key(row.values[position])));
      }
    }
    if (key_.size() < sizeof(uint64_t)) key_.resize(sizeof(uint64_t));
    sorter_.add(key_, tuple);
  }

  void read(FunctionRef<void(std::string_view)> visit) override {
    for (Sorter::Reader reader = sorter_.read(); reader.next();) visit(reader.payload());
  }

 private:
  std::span<const KeyColumn> keys_;
  Sorter sorter_;
  std::string key_;
};

// Sorts tuples of the keys, the row's number and the row.
class OperatorSorter final : public GroupSorter {
 public:
  OperatorSorter(const pg::Columns& columns, std::span<const KeyColumn> keys, const Workspace& workspace)
      : keys_(keys) {
    const pg::AllocateIn scope(memory_);
    pg::Columns sorted;
    for (const KeyColumn& key : keys) {
      sorted.push_back(key.order.is_by_text() ? pg::Column::of("key", TEXTOID) : columns[key.position]);
      if (key.order.is_by_text()) sorted.back().collation = C_COLLATION_OID;
    }
    sorted.push_back(pg::Column::of("number", INT8OID));
    std::vector<AttrNumber> numbers;
    std::vector<Oid> operators;
    std::vector<Oid> collations;
    for (const pg::Column& column : sorted) {
      numbers.push_back(static_cast<AttrNumber>(numbers.size() + 1));
      operators.push_back(pg::call([&] { return lookup_type_cache(column.type, TYPECACHE_LT_OPR)->lt_opr; }));
      collations.push_back(column.collation);
    }
    const auto nulls_first = std::make_unique<bool[]>(sorted.size());
    sorted.push_back(pg::Column::of("tuple", BYTEAOID));
    TupleDesc descriptor = pg::descriptor_of(sorted);
    const auto kilobytes = static_cast<int>(workspace.memory_limit / 2 / 1024);  // another sorter may hold the rest
    pg::call([&] {
      in_ = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);
      out_ = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
      state_ = tuplesort_begin_heap(descriptor, static_cast<int>(numbers.size()), numbers.data(), operators.data(),
                                    collations.data(), nulls_first.get(), kilobytes, nullptr, TUPLESORT_NONE);
    });
  }
  OperatorSorter(const OperatorSorter&) = delete;
  OperatorSorter& operator=(const OperatorSorter&) = delete;
  ~OperatorSorter() override {
    pg::release([this] { tuplesort_end(state_); });
  }

  void add(std::string_view tuple, pg::RowView row) override {
    size_t column = 0;
    const auto put = [&](pg::Value value) {
      in_->tts_values[column] = value.value_or(0);
      in_->tts_isnull[column++] = !value;
    };
    for (const auto& [position, order] : keys_) put(row[position] ? order.key(row.values[position]) : pg::Value());
    put(Int64GetDatum(rows_++));
    put(pg::make_text(tuple));
    pg::call([&] {
      tuplesort_puttupleslot(state_, ExecStoreVirtualTuple(in_));
      ExecClearTuple(in_);
    });
  }

  void read(FunctionRef<void(std::string_view)> visit) override {
    pg::call([&] { tuplesort_performsort(state_); });
    while (pg::call([&] { return tuplesort_gettupleslot(state_, true, false, out_, nullptr); })) {
      check_interrupts();
      visit(pg::deform(out_).text(keys_.size() + 1));
    }
  }

 private:
  std::span<const KeyColumn> keys_;
  pg::Arena memory_;
  TupleTableSlot* in_ = nullptr;
  TupleTableSlot* out_ = nullptr;
  Tuplesortstate* state_ = nullptr;
  int64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<GroupSorter> sort_by_bytes(std::span<const KeyColumn> keys, Workspace& workspace) {
  return std::make_unique<ByteSorter>(keys, workspace);
}

std::unique_ptr<GroupSorter> sort_by_operators(const pg::Columns& columns, std::span<const KeyColumn> keys,
                                               Workspace& workspace) {
  return std::make_unique<OperatorSorter>(columns, keys, workspace);
}

}  // namespace er::survive
