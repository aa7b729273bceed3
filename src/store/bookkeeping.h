// What a batch must know of the ones before it. It is versioned like the data, so a rollback brings it back too.
#pragma once

#include <map>
#include <string>

#include "store/versioned_table.h"

namespace er::store {

// For each subject, such as "match", the stamp of the configuration that the stored data reflects.
class Applied {
 public:
  explicit Applied(Batch& batch);

  const std::map<std::string, std::string>& stamps() const { return stamps_; }
  std::string stamp_of(const std::string& subject) const;

  // An empty stamp forgets the subject.
  void set(const std::string& subject, const std::string& stamp);

 private:
  VersionedTable table_;
  std::map<std::string, std::string> stamps_;
};

// The work that steps called alone have left.
class Backlog {
 public:
  // Moves it into the batch's work.
  explicit Backlog(Batch& batch);

  bool had_records_to_match() const { return had_records_to_match_; }

  // Stores what the batch has not done.
  void save();

 private:
  Batch& batch_;
  VersionedTable table_;
  bool had_records_to_match_ = false;
  int64_t publishing_since_;
};

}  // namespace er::store
