// What a load would do, for those that must know before it writes.
#include "stage/loader.h"

namespace er::stage {

void Loader::preview(VersionsVisitor visit) {
  const store::StepTimer timer(step_);
  batch_.progress.begin(concat("consolidate ", feed_.source));
  RowMarks in_source;
  const auto preview_key = [&](Intake::Group group) {
    if (group.front()->key.empty() || (is_second_scan_ && !contested_.contains(group.front()->key))) return;
    const pg::StoredRow* stored = choose(group);
    if (stored != nullptr && choice_.is_in_source) in_source.add(layout_.number_of(*stored));
    if (is_contested(stored)) {
      contested_.emplace(group.front()->key);
    } else if (!choice_.rows.empty() || choice_.record != nullptr) {
      visit(versions_of(group, stored));
    }
  };
  intake_.for_each_key(preview_key);
  if (!contested_.empty()) {
    read_contested_keys(true);
    intake_.for_each_key(preview_key);
    contested_.clear();
  }
  if (infers_deletes_) preview_absent(in_source, visit);
}

void Loader::preview_absent(const RowMarks& in_source, VersionsVisitor visit) {
  const auto preview_record = [&](const pg::StoredRow& record) {
    if (!in_source.has(layout_.number_of(record))) visit({.identity = record, .stored = &record, .deletes = true});
  };
  if (!cache_) return records_.find(store::Records::by_key, {pg::make_text(feed_.source)}, preview_record);
  for (const store::RecordNo number : cache_->absent()) {
    if (!in_source.has(number)) records_.find(store::Records::by_number, {Int32GetDatum(number)}, preview_record);
  }
}

void Loader::show(VersionsVisitor check_relations, FunctionRef<void(const Arrival&, const Converter&)> visit) {
  intake_.for_each_key([&](Intake::Group group) {
    const bool has_key = !group.front()->key.empty();
    if (has_key) check_relations(versions_of(group, choose(group)));
    for (const Arrival* row : has_key ? Intake::Group(choice_.rows) : group) {
      if (row->origin == Origin::source && !is_erased(*row)) visit(*row, intake_.converter());
    }
  });
}

}  // namespace er::stage
