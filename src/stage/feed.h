#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "store/view.h"

namespace er::stage {

using catalog::Feed;
using catalog::tables;

// What a row may bring beside its attributes. Fields are numbered with the attributes first.
struct FieldLayout {
  explicit FieldLayout(const catalog::Dataset& dataset);

  size_t size() const { return names.size(); }

  size_t parent;
  size_t deleted;
  size_t sequence;
  size_t updated;
  std::vector<std::string> names;
};

// The query that reads a feed's relation as it is today, and what its columns mean.
class FeedQuery {
 public:
  // Fails if a column that the feed needs has gone.
  explicit FeedQuery(const Feed& feed);

  // The attributes that the mapping or a column of the same name could fill.
  struct Bindable {
    std::vector<std::string> attributes;
    std::vector<std::string> unused_columns;
  };
  static Bindable bindable(const Feed& feed);

  bool is_blank(pg::RowView row) const;
  // Whether it is a file's header line, loaded as if it were data.
  bool is_header(pg::RowView row) const;

  std::string sql;
  pg::Columns columns;
  std::vector<size_t> key;
  std::vector<size_t> parent_key;
  std::vector<std::optional<size_t>> fields;  // the column of each field; none for the parent

  // A relation whose keys and attributes are all text is a loaded file, in which padding and Unicode form mean nothing.
  bool is_file = false;

 private:
  std::optional<size_t> blank_flag_;
  std::optional<size_t> deleted_flag_;
  size_t own_count_ = 0;  // the relation's own columns come first
};

// The feeds that a batch reads. All are locked before its snapshot is taken, as TRUNCATE would show through that.
class LockedSources {
 public:
  LockedSources() = default;
  LockedSources(const store::View& view, FunctionRef<bool(const Feed&)> is_read);

  // Null if the feed is not read.
  const FeedQuery* query_of(const Feed& feed) const;
  bool has_numeric_keys() const;

 private:
  std::map<const Feed*, FeedQuery> queries_;
};

}  // namespace er::stage
