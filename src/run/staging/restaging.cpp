#include "run/staging/restaging.h"

#include <map>

#include "quality/compiled_rules.h"
#include "stage/restager.h"

namespace er::run {

void restage(store::Batch& batch, const quality::Rules& rules, const store::Dataset& dataset, int64_t first,
             int64_t last) {
  const auto compiled = quality::CompiledRules::of(rules, quality::Phase::source, dataset);
  const std::vector<stage::Feed> feeds = stage::Feed::all_of(batch.entity);
  store::Records records(batch, dataset);
  const store::RecordLayout& layout = records.layout();
  pg::Arena memory;
  const auto block_rows = static_cast<int64_t>(batch.workspace.block_rows);
  for (; first <= last; first += block_rows) {
    const int64_t end = std::min(last + 1, first + block_rows);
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
    for (const pg::StoredRow* record = records.first_from(store::Records::by_number, {Int32GetDatum(first)});
         record != nullptr && layout.number_of(*record) < end; record = records.next(store::Records::by_number)) {
      add(*record);
    }
    for (auto& [source, restager] : restagers) restager.write();
    restagers.clear();
    memory.reset();
  }
  records.sync();
}

}  // namespace er::run
