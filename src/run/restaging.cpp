#include "run/restaging.h"

#include <map>
#include <numeric>

#include "quality/compiled_rules.h"
#include "run/feed_stamp.h"
#include "stage/restager.h"

namespace er::run {

std::vector<int64_t> numbers_up_to(int64_t last) {
  std::vector<int64_t> numbers(last);
  std::iota(numbers.begin(), numbers.end(), 1);
  return numbers;
}

void restage(store::Batch& batch, const quality::Rules& rules, const store::Dataset& dataset,
             std::span<const int64_t> numbers) {
  const auto compiled = quality::CompiledRules::of(rules, quality::Phase::source, dataset);
  const std::vector<stage::Feed> feeds = stage::Feed::all_of(batch.entity);
  store::Records records(batch, dataset);
  const store::RecordLayout& layout = records.layout();
  pg::Arena memory;
  while (!numbers.empty()) {
    const auto block = numbers.first(std::min(numbers.size(), batch.workspace.block_rows));
    numbers = numbers.subspan(block.size());
    std::map<std::string_view, stage::Restager> restagers;
    const auto add = [&](const pg::StoredRow& record) {
      auto restager = restagers.find(layout.source_of(record));
      if (restager == restagers.end()) {
        const auto is_its_feed = [&](const stage::Feed& feed) {
          return feed.dataset == &dataset && feed.source == layout.source_of(record);
        };
        const auto feed = std::ranges::find_if(feeds, is_its_feed);
        if (feed == feeds.end()) return;  // its source was dropped
        restager = restagers
                       .try_emplace(feed->source, batch, records, *feed, compiled.get(),
                                    batch.add_step("stage", feed->source, dataset.name))
                       .first;
      }
      restager->second.add(record);
    };
    const pg::AllocateIn own(memory);
    for (const pg::StoredRow* record = records.first_from(store::Records::by_number, {Int32GetDatum(block.front())});
         record != nullptr && layout.number_of(*record) <= block.back();
         record = records.next(store::Records::by_number)) {
      if (std::ranges::binary_search(block, layout.number_of(*record))) add(*record);
    }
    for (auto& [source, restager] : restagers) restager.write();
    restagers.clear();
    memory.reset();
  }
  records.sync();
}

void repeat_row_rules(store::Batch& batch) {
  const quality::Rules rules = quality::Rules::in_effect(batch.entity);
  const store::Applied applied(batch);
  const auto is_outdated = [&](const stage::Feed& feed) {
    return FeedStamp(batch.entity, feed, rules).outdates(applied, true);
  };
  if (std::ranges::any_of(stage::Feed::all_of(batch.entity), is_outdated)) return;
  for (const store::Dataset& dataset : batch.entity.datasets()) {
    if (rules.of(quality::Phase::source, dataset).empty()) continue;
    restage(batch, rules, dataset, numbers_up_to(batch.table(dataset.table("er_records")).last_record_no));
  }
}

}  // namespace er::run
