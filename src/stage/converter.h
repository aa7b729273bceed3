#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "pg/cast.h"
#include "stage/arrival.h"
#include "stage/feed.h"
#include "stage/source_keys.h"
#include "store/records.h"

namespace er::stage {

// Makes typed, cleansed and checked arrivals out of a feed's rows. Until then, the rows wait in a sorter, encoded as
// payloads.
class Converter {
 public:
  // `query` is null when the source is not being read, and `rules` when there are none.
  Converter(const store::View& view, const Feed& feed, const FeedQuery* query, store::RowRules* rules);

  void encode_source_row(pg::RowView row, const Hash128& fingerprint, std::string& payload) const;
  void encode_reject(Datum given, std::string& payload);
  void encode_record(pg::RowView record, Origin origin, std::string& payload);

  // Lets child rows find the keys of the parents that were loaded after this object was made.
  void see_loaded_parents() {
    if (parent_key_) parent_key_->spelling.see_own_writes();
  }

  // All that follows allocates in the current memory, which the arrivals then point into.
  void decode(std::string_view key, std::string_view payload, Arrival& arrival);
  void convert(std::span<Arrival* const> arrivals);

  // The row as it came, as a text array of names and values in turn.
  Datum as_given(const Arrival& arrival) const;

  // The time spent in cleansers and checks so far.
  std::chrono::steady_clock::duration rule_time() const { return rule_time_; }

 private:
  struct Reading {
    std::unique_ptr<pg::Cast> cast;
    pg::Printer print;
    bool is_text;
  };

  Reading reading_of(size_t field, const pg::Column& from) const;
  Reading& reading(size_t field, bool as_text);
  void encode_kept(Origin origin, std::string& payload);
  void set_texts(Datum names_and_texts);
  void cast(Arrival& arrival, size_t field);
  pg::Value sequence_of(Arrival& arrival, Datum value);
  void note_bad_value(Arrival& arrival, size_t field, const pg::Failure& failure);
  void cast_all(std::span<Arrival* const> arrivals);
  std::string given_text(const Arrival& arrival, size_t field) const;
  void keep_raw_values(Arrival& arrival) const;

  const Feed& feed_;
  const FeedQuery* query_;
  store::RowRules* rules_;
  FieldLayout fields_;
  store::RecordLayout layout_;
  bool is_file_;
  pg::Arena memory_;
  Datum source_name_;
  pg::Columns typed_;  // each field as it is stored
  pg::Columns kept_;   // a reject or a record: each field typed, then each as text
  std::vector<pg::Printer> typed_printers_;
  std::vector<std::optional<Reading>> from_source_;
  std::vector<std::optional<Reading>> from_text_;
  std::optional<SourceKeys> parent_key_;
  bool sequence_is_time_ = false;
  pg::Row source_row_;
  pg::Row kept_row_;
  std::chrono::steady_clock::duration rule_time_{};
};

}  // namespace er::stage
