#include "stage/intake.h"

namespace er::stage {

Intake::Intake(store::Batch& batch, const Feed& feed, const FeedQuery* query, store::RowRules* rules)
    : batch_(batch), converter_(batch.entity, feed, query, rules), layout_(*feed.dataset) {
  if (query != nullptr) key_text_.emplace(batch.entity, *feed.dataset, feed, *query, query->key);
  clear();
}

void Intake::clear() {
  rows_ = std::make_unique<Sorter>(batch_.workspace);
  was_read_ = false;
}

void Intake::add(std::string_view key) {
  if (was_read_) {  // a sorter takes no more rows after that
    const std::unique_ptr<Sorter> earlier = std::move(rows_);
    clear();
    for (Sorter::Reader reader = earlier->read(); reader.next();) rows_->add(reader.key(), reader.payload());
  }
  rows_->add(key, payload_);
}

std::string_view Intake::key_of(pg::RowView source_row) {
  const std::string_view key = key_text_->unless_missing(source_row).value_or("");
  return key.size() <= longest_key ? key : std::string_view();
}

void Intake::add_source_row(std::string_view key, pg::RowView row, const Hash128& fingerprint) {
  converter_.encode_source_row(row, fingerprint, payload_);
  add(key);
}

void Intake::add_reject(std::string_view key, Datum given) {
  converter_.encode_reject(given, payload_);
  add(key);
}

void Intake::add_record(pg::RowView record, Origin origin) {
  converter_.encode_record(record, origin, payload_);
  add(layout_.key_of(record));
}

void Intake::for_each_key(FunctionRef<void(Group)> visit) {
  const size_t most_bytes = batch_.workspace.memory_limit / 16;
  std::deque<Arrival> pool;
  std::vector<Arrival*> block;
  pg::Arena memory;
  was_read_ = true;
  Sorter::Reader reader = rows_->read();
  for (bool more = reader.next(); more; memory.reset()) {
    const pg::AllocateIn scope(memory);
    block.clear();
    for (size_t bytes = 0; more; more = reader.next()) {
      const bool is_full = block.size() >= batch_.workspace.block_rows || bytes > most_bytes;
      if (is_full && reader.key() != block.back()->key) break;
      if (pool.size() == block.size()) pool.emplace_back();
      converter_.decode(reader.key(), reader.payload(), *block.emplace_back(&pool[block.size()]));
      bytes += reader.payload().size();
    }
    converter_.convert(block);

    for (Arrival* arrival : block) {
      if (!arrival->key.empty()) break;
      arrival->findings = {
          {.rule = "missing_key",
           .message = concat("the row's key is missing, or longer than ", longest_key, " bytes. Give it one."),
           .rejects = true}};
    }
    for (auto first = block.begin(); first != block.end();) {
      const auto last =
          std::find_if(first + 1, block.end(), [&](const Arrival* next) { return next->key != (*first)->key; });
      batch_.progress.count();
      visit({first, last});
      first = last;
    }
  }
}

}  // namespace er::stage
