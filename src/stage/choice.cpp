#include "stage/choice.h"

#include "pg/canonical.h"

extern "C" {
#include <utils/fmgrprotos.h>
}

namespace er::stage {
namespace {

// Orders two sequence values. NULL comes first.
int compare_sequences(pg::Value a, pg::Value b) {
  if (!a || !b) return static_cast<int>(a.has_value()) - static_cast<int>(b.has_value());
  return DatumGetInt32(pg::call([&] { return DirectFunctionCall2(numeric_cmp, *a, *b); }));
}

// Narrows the arrivals of one key down to the latest as they come, so it holds four at most.
class Candidates {
 public:
  Candidates(const Feed& feed, const store::RecordLayout& layout, SharedArrival first, const pg::StoredRow* stored)
      : dataset_(*feed.dataset), layout_(layout), is_delta_(!feed.is_full), first_(std::move(first)), stored_(stored) {}

  std::string_view key() const { return first_->key; }
  void add(const SharedArrival& arrival);
  Choice choose();

  // Whether the latest rows say different things. Then every row that competes is rejected.
  bool is_contradicted() const { return latest().is_contradicted; }
  bool competes(const Arrival& row) const {
    return is_current(row) && (row.origin == Origin::source || outlasts_source(row));
  }
  void reject_as_duplicate(Arrival& row) const;

 private:
  struct Latest {
    SharedArrival row;
    bool is_contradicted = false;
  };

  pg::Value sequence_of(const Arrival& row) const { return row.values[layout_.sequence]; }
  bool is_current(const Arrival& row) const;
  bool outlasts_source(const Arrival& reject) const;
  const Latest& latest() const { return rejects_.row && outlasts_source(*rejects_.row) ? rejects_ : source_; }
  bool says_the_same(const Arrival& a, const Arrival& b) const;
  std::string spelling_of(const Arrival& row) const;

  const catalog::Dataset& dataset_;
  const store::RecordLayout& layout_;
  bool is_delta_;
  SharedArrival first_;
  const pg::StoredRow* stored_;
  bool is_in_source_ = false;
  SharedArrival record_;
  Latest source_;
  Latest rejects_;
};

// In a delta, rows that are older than the stored record are ignored.
bool Candidates::is_current(const Arrival& row) const {
  return row.origin != Origin::record && (!is_delta_ || !sequence_of(row) || stored_ == nullptr ||
                                          compare_sequences(sequence_of(row), (*stored_)[layout_.sequence]) >= 0);
}

// A new row supersedes a rejected one, unless a delta's sequence says that the rejected one is the later.
bool Candidates::outlasts_source(const Arrival& reject) const {
  if (!source_.row) return true;
  const pg::Value newest = sequence_of(*source_.row);
  return is_delta_ && newest && compare_sequences(sequence_of(reject), newest) > 0;
}

void Candidates::add(const SharedArrival& arrival) {
  is_in_source_ = is_in_source_ || arrival->origin == Origin::source;
  if (arrival->origin == Origin::record) record_ = arrival;
  if (!is_current(*arrival)) return;
  Latest& latest = arrival->origin == Origin::source ? source_ : rejects_;
  const int order = latest.row ? compare_sequences(sequence_of(*arrival), sequence_of(*latest.row)) : 1;
  if (order > 0) latest = {arrival};
  if (order != 0 || latest.is_contradicted) return;
  latest.is_contradicted = !says_the_same(*arrival, *latest.row);
  if (!latest.is_contradicted && spelling_of(*arrival) < spelling_of(*latest.row)) latest.row = arrival;
}

Choice Candidates::choose() {
  if (is_contradicted()) reject_as_duplicate(*latest().row);
  return {first_->values, stored_, latest().row.get(), record_.get(), is_in_source_};
}

bool Candidates::says_the_same(const Arrival& a, const Arrival& b) const {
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

// Equal rows may still be spelled differently, and the pick must not depend on their order.
std::string Candidates::spelling_of(const Arrival& row) const {
  std::string bytes(1, static_cast<char>(row.findings.size()));
  bytes.resize(sizeof(Datum));
  pg::pack(dataset_.attributes, row.values, bytes);
  return bytes.append(row.values.view().text(layout_.raw));
}

void Candidates::reject_as_duplicate(Arrival& row) const {
  const char* cure = sequence_of(*latest().row)
                         ? "the sequence_column finer: its latest rows tie."
                         : "give the source a sequence_column that tells which row is the latest.";
  row.findings = {{.rule = "duplicate_key",
                   .message = concat("key ", quoted_name(row.key),
                                     " is repeated with different values. Make the key unique, or ", cure),
                   .rejects = true}};
}

}  // namespace

store::Versions Choice::versions() const {
  if (is_accepted() && row->is_delete) return {.identity = row->values, .stored = stored, .deletes = true};
  return {.identity = identity, .incoming = row, .rechecked = record, .stored = stored};
}

bool Chooser::is_erased(const Arrival& row) {
  return erased_.has(feed_.source,
                     feed_.dataset->is_child() ? row.values.view().text(records_.layout().parent) : row.key);
}

void Chooser::for_each_keyless(ArrivalVisitor visit) {
  intake_.for_each_keyless([&](const Arrival& row) {
    if (!is_erased(row)) visit(row);
  });
}

void Chooser::for_each_choice(ChoiceVisitor visit) {
  const store::RecordLayout& layout = records_.layout();
  std::optional<Candidates> candidates;
  const auto choose = [&] {
    Choice choice = candidates->choose();
    // Child rows that contradict each other may have different parents, of which only some are erased.
    const bool may_have_others = candidates->is_contradicted() && feed_.dataset->is_child();
    if (choice.row != nullptr && !may_have_others && is_erased(*choice.row)) choice.row = nullptr;
    visit(choice, [&](ArrivalVisitor list) {
      if (choice.row == nullptr || choice.is_accepted()) return;
      if (!candidates->is_contradicted()) return list(*choice.row);
      intake_.for_each_again(candidates->key(), [&](const SharedArrival& row) {
        if (!candidates->competes(*row) || is_erased(*row)) return;
        candidates->reject_as_duplicate(*row);
        list(*row);
      });
    });
  };
  intake_.for_each_keyed([&](const SharedArrival& arrival) {
    if (!candidates || candidates->key() != arrival->key) {
      if (candidates) choose();
      const pg::RowView values = arrival->values;
      candidates.emplace(feed_, layout, arrival,
                         records_.keyed(values.values[layout.source], values.values[layout.key]));
    }
    candidates->add(arrival);
  });
  if (candidates) choose();
}

}  // namespace er::stage
