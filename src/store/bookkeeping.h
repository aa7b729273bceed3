// What a batch must know of the ones before it. It is versioned like the data, so a rollback brings it back too.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "store/edits.h"

namespace er::store {

// For each subject, such as "merge", the stamp of the configuration that the stored data reflects. A few
// subjects hold another note instead: the labels of an enum, or how far another entity's changes have been followed.
class Applied {
 public:
  explicit Applied(const View& view);

  const std::map<std::string, std::string>& stamps() const { return stamps_; }
  std::string stamp_of(const std::string& subject) const;

  // An empty stamp forgets the subject.
  void set(Output& output, const std::string& subject, const std::string& stamp);

 private:
  TableView table_;
  std::map<std::string, std::string> stamps_;
};

// What staging has changed.
struct ChangedRecords {
  ChangedRecords& operator+=(ChangedRecords other);

  std::vector<RecordNo> to_match;
  std::vector<RecordNo> to_publish;  // their child rows or references have changed
};

// The work that steps called alone have left for later batches.
struct Backlog {
  explicit Backlog(const View& view);
  void store(const View& view, Output& output);

  ChangedRecords records;
  std::vector<GlobalId> ids_to_publish;
  int64_t unpublished_since;  // the first batch that changed those IDs
};

}  // namespace er::store
