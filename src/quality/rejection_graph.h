// Error consolidation: all rows start accepted, and rejection spreads from root causes.
#pragma once

#include <cstdint>
#include <limits>

#include "base/function_ref.h"
#include "base/paged_array.h"

namespace er::quality {

// A record has up to two versions, and is lost when it has none left that stands. A version falls by a fault of its
// own, or with a record that it depends on.
class RejectionGraph {
 public:
  using Record = uint32_t;
  using Label = uint32_t;  // the caller's number for a root cause or a dependency
  static constexpr Label none = std::numeric_limits<Label>::max();

  enum Version : uint8_t { incoming, stored };

  struct Fall {
    explicit operator bool() const { return root != none; }

    Label root = none;
    Label dependency = none;  // none for a fault of its own
  };

  explicit RejectionGraph(Workspace& workspace) : workspace_(workspace), records_(workspace), edges_(workspace) {}

  Record add_record();
  size_t size() const { return records_.size(); }

  void add_version(Record record, Version version) {
    records_.update(record, [&](Node& node) { node.has[version] = true; });
  }
  bool has(Record record, Version version) const { return records_[record].has[version]; }

  // Gives the record a version that is a root cause.
  void add_fault(Record record, Version version, Label root);

  // If `target` has no version at all, the dependency is itself the root cause.
  void add_dependency(Record record, Version version, Record target, Label label);

  // Chooses between two falls that are equally near to their roots.
  using ComesFirst = FunctionRef<bool(const Fall&, const Fall&)>;

  // Takes linear time. It may be called again after more has been added, and then starts afresh.
  void spread(ComesFirst comes_first);

  Fall fall(Record record, Version version) const { return records_[record].falls[version]; }
  bool is_lost(Record record) const;

  // The fall that `rejects` shows: the incoming version's, if there is one.
  Fall shown_fall(Record record) const { return fall(record, has(record, incoming) ? incoming : stored); }

 private:
  struct Node {
    Fall falls[2];
    uint32_t first_edge = none;  // the first of the dependencies on this record
    bool has[2] = {};
    bool is_settled[2] = {};
  };
  struct Edge {
    uint32_t record : 31;
    uint32_t version : 1;
    Label label;
    uint32_t next;
  };
  struct FallingVersion {
    Record record;
    Version version;
  };
  using Falling = PagedArray<FallingVersion>;

  void topple_dependents(Record record, ComesFirst comes_first, Falling& falling);

  Workspace& workspace_;
  PagedArray<Node> records_;
  PagedArray<Edge> edges_;
};

}  // namespace er::quality
