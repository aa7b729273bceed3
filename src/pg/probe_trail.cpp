#include "pg/probe_trail.h"

namespace er::pg {
namespace {

int64_t number_in(Oid type, Datum value) { return type == INT4OID ? DatumGetInt32(value) : DatumGetInt64(value); }

}  // namespace

std::strong_ordering ProbeTrail::Part::order_of(Datum value) const {
  return type == TEXTOID ? view_of(value) <=> text : number_in(type, value) <=> number;
}

void ProbeTrail::Part::set(Datum value) {
  if (type == TEXTOID) {
    text = view_of(value);
  } else {
    number = number_in(type, value);
  }
}

ProbeTrail::ProbeTrail(const Columns& columns, std::span<const size_t> indexed) {
  for (const size_t position : indexed) {
    const Oid type = columns[position].type;
    if (type != INT4OID && type != INT8OID && (type != TEXTOID || columns[position].collation != C_COLLATION_OID))
      break;
    parts_.push_back({position, type});
  }
}

ProbeTrail::Move ProbeTrail::follow(Key key, CommandId command) {
  const bool is_known = key.size() <= parts_.size() && std::ranges::all_of(key, &Value::has_value);
  Move move = is_known && size_ != 0 && key.size() == size_ && command == command_ ? Move::stays : Move::jumps;
  size_ = is_known ? key.size() : 0;
  command_ = command;
  for (size_t i = 0; i < size_; ++i) {
    const std::strong_ordering order = parts_[i].order_of(key[i].value_or(0));
    if (std::is_eq(order)) continue;
    move = move == Move::stays && i + 1 == size_ && std::is_gt(order) ? Move::rises : Move::jumps;
    parts_[i].set(key[i].value_or(0));
  }
  if (move != Move::stays) rises_ = move == Move::rises ? rises_ + 1 : 0;
  return move;
}

std::vector<Value> ProbeTrail::copy_of_key() const {
  std::vector<Value> key;
  for (const Part& part : std::span(parts_).first(size_)) {
    key.emplace_back(part.type == TEXTOID ? make_text(part.text) : Int64GetDatum(part.number));
  }
  return key;
}

std::strong_ordering ProbeTrail::compare(RowView row) const {
  const Part& last = parts_[size_ - 1];
  return last.order_of(row.values[last.column]);
}

bool ProbeTrail::is_worth_a_walk(bool ends_a_walk) {
  constexpr size_t rises_that_pay = 16;
  constexpr size_t longest_wait = 4096;
  if (ends_a_walk) {
    rises_to_wait_ = rises_ >= rises_that_pay ? 1 : std::min(2 * rises_to_wait_, longest_wait);
  } else if (rises_ < rises_to_wait_) {
    return false;
  }
  const bool walks = !ends_a_walk || rises_ >= rises_that_pay;
  rises_ = 0;
  return walks;
}

}  // namespace er::pg
