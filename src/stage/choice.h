#pragma once

#include <span>
#include <vector>

#include "stage/arrival.h"
#include "store/records.h"

namespace er::stage {

// Orders two sequence values. NULL comes first.
int compare_sequences(pg::Value a, pg::Value b);

// What is made of the arrivals that share a key.
struct Choice {
  Choice(const store::Dataset& dataset, bool is_delta) : dataset_(dataset), layout_(dataset), is_delta_(is_delta) {}

  // In a delta, rows older than `stored_sequence` are ignored. Rows that contradict each other get a finding.
  void make(std::span<Arrival* const> arrivals, pg::Value stored_sequence);

  std::vector<Arrival*> rows;  // the one that counts, or all that contradict each other, or none
  Arrival* record = nullptr;   // the stored record, if it was put through the rules again
  bool is_in_source = false;

 private:
  pg::Value sequence_of(const Arrival* arrival) const { return arrival->values[layout_.sequence]; }
  bool says_the_same(const Arrival& a, const Arrival& b) const;
  void narrow_to_latest();

  const store::Dataset& dataset_;
  store::RecordLayout layout_;
  bool is_delta_;
};

}  // namespace er::stage
