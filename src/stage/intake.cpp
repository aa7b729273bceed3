#include "stage/intake.h"

namespace er::stage {

Intake::Intake(const store::View& view, const Feed& feed, const FeedQuery* query, store::RowRules* rules)
    : view_(view),
      converter_(view, feed, query, rules),
      layout_(*feed.dataset),
      rows_(std::make_unique<Sorter>(view.workspace)) {
  if (query == nullptr) return;
  key_text_.emplace(view, *feed.dataset, feed, *query, query->key);
  const auto has_any_scale = [&](size_t part) {
    return query->columns[part].typmod < 0 && pg::base_type(query->columns[part].type) == NUMERICOID;
  };
  if (std::ranges::any_of(query->key, has_any_scale)) numbered_rows_.emplace(view.workspace);
}

void Intake::add(std::string_view key) {
  if (std::exchange(was_read_, false)) {  // a sorter takes no more rows once it has been read
    second_cursor_.reset();
    const std::unique_ptr<Sorter> earlier = std::exchange(rows_, std::make_unique<Sorter>(view_.workspace));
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
  if (!numbered_rows_ || key.empty()) return add(key);
  numbered_rows_->add(std::string(key_text_->spelling.shortest(key)).append(1, '\0').append(key), payload_);
}

// Rows with equal keys, such as 1.0 and 1.00, all take the text that sorts first.
void Intake::finish_source_rows() {
  if (!numbered_rows_) return;
  std::string shortest;
  std::string key;
  for (Sorter::Reader reader = numbered_rows_->read(); reader.next();) {
    const size_t end = reader.key().find('\0');
    if (reader.key().substr(0, end) != shortest) {
      shortest = reader.key().substr(0, end);
      key = reader.key().substr(end + 1);
    }
    payload_ = reader.payload();
    add(key);
  }
  numbered_rows_.reset();
}

void Intake::add_reject(std::string_view key, Datum given) {
  converter_.encode_reject(given, payload_);
  add(key);
}

void Intake::add_record(pg::RowView record, Origin origin) {
  converter_.encode_record(record, origin, payload_);
  add(layout_.key_of(record));
}

void Intake::convert_while(Cursor& cursor, FunctionRef<bool(std::string_view key)> is_wanted, Visitor visit) {
  was_read_ = true;
  const auto has_more = [&] { return cursor.has_row && is_wanted(cursor.reader.key()); };
  std::vector<SharedArrival> pool;
  std::vector<Arrival*> block;
  while (has_more()) {
    const auto memory = std::make_shared<pg::Arena>();
    const pg::AllocateIn scope(*memory);
    block.clear();
    for (size_t bytes = 0; has_more() && !is_block_full(view_.workspace, block.size(), bytes);
         cursor.has_row = cursor.reader.next()) {
      if (pool.size() == block.size()) pool.push_back(std::make_shared<Arrival>());
      converter_.decode(cursor.reader.key(), cursor.reader.payload(), *block.emplace_back(pool[block.size()].get()));
      bytes += cursor.reader.payload().size();
    }
    converter_.convert(block);

    const std::span<SharedArrival> arrivals(pool.data(), block.size());
    for (const SharedArrival& arrival : arrivals) {
      view_.progress.count();
      visit(arrival);
    }
    // An arrival that is still shared leaves the pool, and keeps the block's memory alive.
    for (SharedArrival& arrival : arrivals) {
      if (arrival.use_count() > 1) std::exchange(arrival, std::make_shared<Arrival>())->memory = memory;
    }
  }
}

void Intake::for_each_keyless(ArrivalVisitor visit) {
  Cursor cursor(*rows_);
  convert_while(
      cursor, [](std::string_view key) { return key.empty(); },
      [&](const SharedArrival& arrival) {
        arrival->findings = {
            {.rule = "missing_key",
             .message = concat("the row's key is missing, or longer than ", longest_key, " bytes. Give it one."),
             .rejects = true}};
        visit(*arrival);
      });
}

void Intake::for_each_keyed(Visitor visit) {
  converter_.see_loaded_parents();
  second_cursor_.reset();
  Cursor cursor(*rows_);
  while (cursor.has_row && cursor.reader.key().empty()) cursor.has_row = cursor.reader.next();
  convert_while(
      cursor, [](std::string_view) { return true; }, visit);
}

void Intake::for_each_again(std::string_view key, Visitor visit) {
  Cursor& cursor = second_cursor_ ? *second_cursor_ : second_cursor_.emplace(*rows_);
  while (cursor.has_row && cursor.reader.key() < key) cursor.has_row = cursor.reader.next();
  convert_while(
      cursor, [&](std::string_view next) { return next == key; }, visit);
}

}  // namespace er::stage
