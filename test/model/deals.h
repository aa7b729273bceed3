// A second entity, `d`, whose records each refer to one of source a in `m`, with a reference of its own.
#pragma once

#include "model/hub.h"

namespace er::test {

class Deals {
 public:
  explicit Deals(Hub& hub);

  void land(const std::string& key, const Value& owner);  // without an owner, the row leaves

  // `xref` is that of `m`.
  void run(const std::map<Key, Id>& xref);

  size_t run_count() const { return history_.size(); }
  void roll_back(size_t position);

 private:
  using Owners = std::map<std::string, std::string>;  // by the deal's key
  struct Outcome {
    Owners last_good;
    Table published;
    Table rejects;
  };

  void finish(const Outcome& outcome);

  Hub& hub_;
  Owners landing_;
  std::vector<std::pair<std::string, Outcome>> history_;  // with the batch's ID
};

}  // namespace er::test
