#include "stage/choice.h"

#include "pg/canonical.h"

extern "C" {
#include <utils/fmgrprotos.h>
}

namespace er::stage {

int compare_sequences(pg::Value a, pg::Value b) {
  if (!a || !b) return static_cast<int>(a.has_value()) - static_cast<int>(b.has_value());
  return DatumGetInt32(pg::call([&] { return DirectFunctionCall2(numeric_cmp, *a, *b); }));
}

void Choice::make(std::span<Arrival* const> arrivals, pg::Value stored_sequence) {
  rows.clear();
  record = nullptr;
  is_in_source = false;
  for (Arrival* arrival : arrivals) {
    is_in_source = is_in_source || arrival->origin == Origin::source;
    if (arrival->origin == Origin::record) {
      record = arrival;
    } else if (!is_delta_ || !sequence_of(arrival) || compare_sequences(sequence_of(arrival), stored_sequence) >= 0) {
      rows.push_back(arrival);
    }
  }
  if (rows.size() > 1) narrow_to_latest();
}

bool Choice::says_the_same(const Arrival& a, const Arrival& b) const {
  if (a.is_delete || b.is_delete) return a.is_delete == b.is_delete;
  for (size_t i = 0; i < layout_.attribute_count; ++i) {
    const pg::Column& column = dataset_.attributes[i];
    if (pg::identical(column, a.values[i], b.values[i])) continue;
    const pg::Canonical canonical(column, pg::Canonical::Text::exact);
    std::string first;
    std::string second;
    canonical.append(first, a.values[i]);
    canonical.append(second, b.values[i]);
    if (first != second) return false;
  }
  return a.values.view().text(layout_.parent) == b.values.view().text(layout_.parent);
}

void Choice::narrow_to_latest() {
  const auto is_earlier = [&](const Arrival* a, const Arrival* b) {
    return compare_sequences(sequence_of(a), sequence_of(b)) < 0;
  };
  const auto is_new = [](const Arrival* arrival) { return arrival->origin == Origin::source; };

  // A new row supersedes a rejected one, unless a delta's sequence says that the rejected one is the later.
  if (std::ranges::any_of(rows, is_new)) {
    pg::Value newest;
    for (const Arrival* row : rows) {
      if (is_new(row) && compare_sequences(sequence_of(row), newest) > 0) newest = sequence_of(row);
    }
    std::erase_if(rows, [&](const Arrival* row) {
      return !is_new(row) && !(is_delta_ && newest && compare_sequences(sequence_of(row), newest) > 0);
    });
  }

  const Arrival* latest = *std::ranges::max_element(rows, is_earlier);
  std::vector<Arrival*> tied;
  std::ranges::copy_if(rows, std::back_inserter(tied), [&](const Arrival* row) { return !is_earlier(row, latest); });
  if (std::ranges::all_of(tied, [&](const Arrival* row) { return says_the_same(*row, *latest); })) {
    // Equal rows may still be spelled differently; the pick must not depend on their order.
    const auto spelling = [&](const Arrival* row) {
      std::string bytes(1, static_cast<char>(row->findings.size()));
      bytes.resize(sizeof(Datum));
      pg::pack(dataset_.attributes, row->values, bytes);
      return bytes.append(row->values.view().text(layout_.raw));
    };
    rows = {*std::ranges::min_element(tied, {}, spelling)};
    return;
  }
  for (Arrival* row : rows) {
    row->findings = {
        {.rule = "duplicate_key",
         .message =
             concat("key ", quoted_name(row->key), " is repeated with different values. Make the key unique, or ",
                    sequence_of(latest) ? "the sequence_column finer: its latest rows tie."
                                        : "give the source a sequence_column that tells which row is the latest."),
         .rejects = true}};
  }
}

}  // namespace er::stage
