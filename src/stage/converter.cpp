#include "stage/converter.h"

#include "base/bytes.h"
#include "pg/settings.h"

extern "C" {
#include <utils/numeric.h>
}

namespace er::stage {
namespace {

struct alignas(8) PayloadHeader {
  Hash128 fingerprint;
  Origin origin;
};

bool is_time(Oid type) {
  const Oid base = pg::base_type(type);
  return base == DATEOID || base == TIMESTAMPOID || base == TIMESTAMPTZOID;
}

bool looks_like_number(std::string_view text) {
  return text.find_first_not_of("0123456789.", text.starts_with('-') ? 1 : 0) == std::string_view::npos &&
         text.find('.') == text.rfind('.');
}

}  // namespace

Converter::Converter(const store::View& view, const Feed& feed, const FeedQuery* query, store::RowRules* rules)
    : feed_(feed),
      query_(query),
      rules_(rules),
      fields_(*feed.dataset),
      layout_(*feed.dataset),
      is_file_(query != nullptr && query->is_file),
      source_name_(pg::make_text(feed.source)),
      typed_(feed.dataset->attributes),
      from_source_(fields_.size()),
      from_text_(fields_.size()),
      kept_row_(2 * fields_.size()) {
  typed_.insert(typed_.end(),
                {pg::Column::of("parent_key", TEXTOID), pg::Column::of("deleted_when", BOOLOID),
                 pg::Column::of("sequence_column", NUMERICOID), pg::Column::of("updated_column", TIMESTAMPTZOID)});
  kept_ = typed_;
  kept_.insert(kept_.end(), fields_.size(), pg::Column::of({}, TEXTOID));
  for (const pg::Column& column : typed_) typed_printers_.emplace_back(column.type);
  if (query == nullptr) return;

  source_row_ = pg::Row(query->columns.size());
  if (!query->parent_key.empty())
    parent_key_.emplace(view, view.config.main_dataset(), feed, *query, query->parent_key);
  for (size_t field = 0; field < fields_.size(); ++field) {
    const std::optional<size_t> column = query->fields[field];
    if (!column) continue;
    from_source_[field] = reading_of(field, query->columns[*column]);
    if (column == query->fields[fields_.sequence] && is_time(typed_[field].type)) sequence_is_time_ = true;
  }
}

Converter::Reading Converter::reading_of(size_t field, const pg::Column& from) const {
  const bool is_timed_sequence = field == fields_.sequence && is_time(from.type);
  auto cast = std::make_unique<pg::Cast>(from, typed_[is_timed_sequence ? fields_.updated : field]);
  return {std::move(cast), pg::Printer(from.type), from.is_text};
}

Converter::Reading& Converter::reading(size_t field, bool as_text) {
  std::optional<Reading>& reading = (as_text ? from_text_ : from_source_)[field];
  if (!reading) {
    const pg::AllocateIn own(memory_);
    reading = reading_of(field, kept_.back());
  }
  return *reading;
}

void Converter::encode_source_row(pg::RowView row, const Hash128& fingerprint, std::string& payload) const {
  payload = bytes_of(PayloadHeader{fingerprint, Origin::source});
  pg::pack(query_->columns, row, payload);
}

void Converter::set_texts(Datum names_and_texts) {
  const std::vector<pg::Value> items = pg::elements_of(names_and_texts);
  for (size_t i = 0; i + 1 < items.size(); i += 2) {
    const auto found = std::ranges::find(fields_.names, items[i] ? pg::view_of(*items[i]) : "");
    if (found == fields_.names.end()) continue;
    const size_t field = found - fields_.names.begin();
    kept_row_.set(field, {});
    kept_row_.set(fields_.size() + field, items[i + 1]);
  }
}

void Converter::encode_kept(Origin origin, std::string& payload) {
  payload = bytes_of(PayloadHeader{{}, origin});
  pg::pack(kept_, kept_row_, payload);
}

void Converter::encode_reject(Datum given, std::string& payload) {
  kept_row_.clear();
  set_texts(given);
  encode_kept(Origin::reject, payload);
}

void Converter::encode_record(pg::RowView record, Origin origin, std::string& payload) {
  kept_row_.clear();
  for (size_t field = 0; field < layout_.attribute_count; ++field) kept_row_.set(field, record[field]);
  kept_row_.set(fields_.parent, record[layout_.parent]);
  kept_row_.set(fields_.sequence, record[layout_.sequence]);
  kept_row_.set(fields_.updated, record[layout_.updated]);
  if (const pg::Value raw = record[layout_.raw]) set_texts(*raw);
  encode_kept(origin, payload);
}

void Converter::decode(std::string_view key, std::string_view payload, Arrival& arrival) {
  if (arrival.values.size() == 0) {
    arrival.values = pg::Row(layout_.confidence + 1);
    arrival.given = pg::Row(fields_.size());
    arrival.cast = pg::Row(layout_.attribute_count);
    arrival.given_as_text.resize(fields_.size());
  }
  // One allocation, for the payload and the key as a text.
  const size_t key_at = MAXALIGN(payload.size());
  auto* copy = static_cast<char*>(pg::call([&] { return palloc(key_at + VARHDRSZ + key.size()); }));
  std::ranges::copy(payload, copy);
  SET_VARSIZE(copy + key_at, VARHDRSZ + key.size());
  std::ranges::copy(key, copy + key_at + VARHDRSZ);

  const auto header = load<PayloadHeader>(payload);
  arrival.origin = header.origin;
  arrival.fingerprint = header.fingerprint;
  arrival.key = {copy + key_at + VARHDRSZ, key.size()};
  arrival.has_bad_value = false;
  arrival.confidence = 1;
  arrival.parent_number = 0;
  arrival.findings.clear();
  arrival.bad_fields.clear();
  arrival.values.clear();
  arrival.values.set(layout_.source, source_name_);
  if (!key.empty()) arrival.values.set(layout_.key, PointerGetDatum(copy + key_at));

  const bool is_kept = header.origin != Origin::source;
  pg::unpack(is_kept ? kept_ : query_->columns, copy + sizeof header, is_kept ? kept_row_ : source_row_);
  for (size_t field = 0; field < fields_.size(); ++field) {
    const bool as_text = is_kept && kept_row_[fields_.size() + field];
    arrival.given_as_text[field] = as_text;
    if (is_kept) {
      arrival.given.set(field, kept_row_[as_text ? fields_.size() + field : field]);
    } else {
      const std::optional<size_t> column = query_->fields[field];
      arrival.given.set(field, column ? source_row_[*column] : pg::Value());
    }
  }
  if (!is_kept && parent_key_) {
    if (const auto parent = parent_key_->unless_missing(source_row_))
      arrival.given.set(fields_.parent, pg::make_text(*parent));
  }
  arrival.is_delete = arrival.given_as_text[fields_.deleted] || arrival.given.view().flag(fields_.deleted);
  arrival.values.set(layout_.parent, arrival.given[fields_.parent]);
}

pg::Value Converter::sequence_of(Arrival& arrival, Datum value) {
  const bool as_text = arrival.given_as_text[fields_.sequence];
  Reading& from = reading(fields_.sequence, as_text);
  pg::Value time;
  if (from.is_text && ((sequence_is_time_ && !as_text) || !looks_like_number(pg::trimmed(pg::view_of(value))))) {
    time = (*reading(fields_.updated, true).cast)(value);
  } else {
    time = (*from.cast)(value);
    if (from.is_text || !is_time(query_->columns[*query_->fields[fields_.sequence]].type)) return time;
  }
  return NumericGetDatum(pg::call([&] { return int64_to_numeric(DatumGetInt64(*time)); }));
}

void Converter::cast(Arrival& arrival, size_t field) {
  pg::Value value = arrival.given[field];
  if (value && (arrival.origin == Origin::source || arrival.given_as_text[field])) {
    Reading& from = reading(field, arrival.given_as_text[field]);
    if (from.is_text) {
      const std::string_view text = pg::view_of(*value);
      if (pg::is_blank(text)) return;
      if (is_file_ && arrival.origin != Origin::record) {
        if (const std::string_view tidy = pg::tidied(text); tidy != text) value = pg::make_text(tidy);
      }
    }
    if (field == fields_.sequence) {
      value = sequence_of(arrival, *value);
    } else if (from.cast->can_fail()) {  // a cast that cannot fail changes nothing
      value = (*from.cast)(*value);
    }
  }
  const size_t position = field == fields_.sequence  ? layout_.sequence
                          : field == fields_.updated ? layout_.updated
                                                     : field;
  arrival.values.set(position, value);
}

void Converter::note_bad_value(Arrival& arrival, size_t field, const pg::Failure& failure) {
  reading(field, arrival.given_as_text[field]).cast->recover();
  // Without its place in the sequence, a delta's row might overwrite a newer one.
  const bool is_needed = field == fields_.sequence && !feed_.is_full && arrival.origin != Origin::record;
  const auto is_same_value = [&](size_t earlier) { return given_text(arrival, earlier) == given_text(arrival, field); };
  const bool is_listed = field >= layout_.attribute_count && std::ranges::any_of(arrival.bad_fields, is_same_value);
  arrival.bad_fields.push_back(field);
  if (!is_needed && (arrival.is_delete || is_listed)) return;

  std::string cure = failure.hint;
  // The server's hint may name "datestyle" or "DateStyle", which has no say here.
  if (is_time(typed_[field].type) && (cure.empty() || cure.find("tyle") != std::string::npos)) {
    cure = concat("Dates are read as ", feed_.date_order,
                  ": set the source's date_order, or convert them in its mapping.");
  }
  arrival.has_bad_value = true;
  arrival.findings.push_back(
      {.rule = "bad_value",
       .message = concat(typed_[field].name, ": ", failure.message, ". ",
                         cure.empty() ? "Correct the value, or convert it in the source's mapping." : cure),
       .rejects = is_needed || feed_.rejects_bad_values});
}

void Converter::cast_all(std::span<Arrival* const> arrivals) {
  const bool all_from_source =
      std::ranges::all_of(arrivals, [](const Arrival* a) { return a->origin == Origin::source; });
  std::vector<size_t> risky;
  for (size_t field = 0; field < fields_.size(); ++field) {
    if (field == fields_.parent || field == fields_.deleted || (all_from_source && !from_source_[field])) continue;
    const auto is_as_text = [&](const Arrival* arrival) { return arrival->given_as_text[field]; };
    const bool has_texts = !all_from_source && std::ranges::any_of(arrivals, is_as_text);
    if (has_texts) reading(field, true);  // made now, as a failure would take it down with the subtransaction
    if (has_texts || (from_source_[field] && from_source_[field]->cast->can_fail())) {
      risky.push_back(field);
    } else {
      for (Arrival* arrival : arrivals) cast(*arrival, field);
    }
  }
  if (risky.empty()) return;

  reading(fields_.updated, true);
  const pg::LocalSettings setting("DateStyle", concat("ISO, ", feed_.date_order));
  pg::attempt_each(
      arrivals.size() * risky.size(), [&](size_t i) { cast(*arrivals[i / risky.size()], risky[i % risky.size()]); },
      [&](size_t i, const pg::Failure& failure) {
        note_bad_value(*arrivals[i / risky.size()], risky[i % risky.size()], failure);
      });
}

void Converter::convert(std::span<Arrival* const> arrivals) {
  cast_all(arrivals);
  std::vector<store::CheckedRow*> to_check;
  for (Arrival* arrival : arrivals) {
    if (rules_ == nullptr) break;
    arrival->cast.assign(arrival->values);
    if (!arrival->is_delete && !arrival->key.empty()) to_check.push_back(arrival);
  }
  if (!to_check.empty()) {
    const auto start = std::chrono::steady_clock::now();
    rules_->apply(to_check);
    rule_time_ += std::chrono::steady_clock::now() - start;
  }
  for (Arrival* arrival : arrivals) {
    if (arrival->confidence != 1) arrival->values.set(layout_.confidence, Float8GetDatum(arrival->confidence));
    if (rules_ != nullptr || !arrival->bad_fields.empty()) keep_raw_values(*arrival);
  }
}

std::string Converter::given_text(const Arrival& arrival, size_t field) const {
  const Datum value = *arrival.given[field];
  if (arrival.given_as_text[field] || field == fields_.parent) return std::string(pg::view_of(value));
  return std::string((arrival.origin == Origin::source ? from_source_[field]->print : typed_printers_[field])(value));
}

// Keeps the values as they came where the stored ones differ, so that later rules can start from them.
void Converter::keep_raw_values(Arrival& arrival) const {
  std::vector<std::string> raw;
  for (const size_t field : arrival.bad_fields)
    raw.insert(raw.end(), {fields_.names[field], given_text(arrival, field)});
  for (size_t field = 0; rules_ != nullptr && field < layout_.attribute_count; ++field) {
    const pg::Value before = arrival.cast[field];
    if (before == arrival.values[field] || pg::identical(typed_[field], before, arrival.values[field]) ||
        std::ranges::count(arrival.bad_fields, field) > 0) {
      continue;
    }
    raw.insert(raw.end(), {fields_.names[field], before ? std::string(typed_printers_[field](*before)) : ""});
  }
  if (!raw.empty()) arrival.values.set(layout_.raw, pg::make_array(raw));
}

Datum Converter::as_given(const Arrival& arrival) const {
  std::vector<std::string> given;
  for (size_t field = 0; field < fields_.size(); ++field) {
    if (!arrival.given[field] || (field == fields_.deleted && !arrival.is_delete)) continue;
    const std::string text = field == fields_.deleted ? "deleted" : given_text(arrival, field);
    // A reject may be tried again when the source is not there to say that its padding means nothing.
    given.insert(given.end(), {fields_.names[field],
                               is_file_ && arrival.origin == Origin::source ? std::string(pg::tidied(text)) : text});
  }
  return pg::make_array(given);
}

}  // namespace er::stage
