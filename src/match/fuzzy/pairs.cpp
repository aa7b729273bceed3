#include "match/fuzzy/pairs.h"

#include <algorithm>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "base/bytes.h"
#include "base/prefetch.h"
#include "base/sorter.h"
#include "match/fuzzy/runs.h"

namespace er::fuzzy {
namespace {

constexpr size_t pairs_per_task = 2048;
constexpr size_t tasks_at_once = 64;

struct BlockMember {
  BlockMember() = default;
  BlockMember(BlockKey key, const Record& record)
      : key(key), record(&record), content(static_cast<uint32_t>(record.content())), id(record.id()) {}

  BlockKey key;
  const Record* record;
  uint32_t content;  // this and `id` are copied from the record, to save a cache miss
  uint32_t id : 31;
  bool has_copies : 1 = false;
};

constexpr int part_bits = 8;
using Parts = std::array<std::vector<BlockMember>, 1 << part_bits>;

class PairScorer {
 public:
  PairScorer(const Model& model, Workspace& workspace, const PairSink& sink)
      : model_(model),
        workspace_(workspace),
        sink_(sink),
        least_bits_(bits_of(model.review_at)),
        workers_(workspace.threads) {}

  // Members point at the records where they lie. They are parted by key, so that threads can sort them.
  void score_in_place(RecordSpool& records, size_t rule) {
    std::vector<Unshared<Parts>>& found = found_in_place_;
    found.resize(workspace_.threads);
    records.scan([&](std::string_view chunk, size_t worker) {
      each_key(chunk, rule, [&](BlockKey key, const Record& record) {
        found[worker][key >> (block_rule_shift - part_bits) & ((1 << part_bits) - 1)].emplace_back(key, record);
      });
    });
    Parts& parts = found[0];
    parallel_for(workspace_.threads, parts.size(), [&](size_t part, size_t /*worker*/) {
      std::vector<BlockMember>& members = parts[part];
      for (size_t worker = 1; worker < found.size(); ++worker) {
        std::vector<BlockMember>& more = found[worker][part];
        members.insert(members.end(), more.begin(), more.end());
        more.clear();
      }
      boost::sort::spreadsort::integer_sort(
          members.begin(), members.end(), [](const BlockMember& member, unsigned shift) { return member.key >> shift; },
          [](const BlockMember& a, const BlockMember& b) { return a.key < b.key; });
    });
    for (std::vector<BlockMember>& members : parts) {
      check_interrupts();
      each_run(std::span(members), &BlockMember::key, [&](std::span<BlockMember> block) {
        ids_.clear();
        for (const BlockMember& member : block) ids_.push_back(member.id);
        if (admit(block[0].key)) plan(block);
      });
    }
    run_tasks();
    for (std::vector<BlockMember>& members : parts) members.clear();
  }

  // The records travel through a sorter, and come out block by block.
  void score_sorted(RecordSpool& records, size_t rule) {
    Sorter sorter(workspace_);
    std::vector<Unshared<std::vector<BlockMember>>> found(workspace_.threads);
    records.scan(
        [&](std::string_view chunk, size_t worker) {
          each_key(chunk, rule, [&](BlockKey key, const Record& record) { found[worker].emplace_back(key, record); });
        },
        [&] {
          for (std::vector<BlockMember>& members : found) {
            for (const BlockMember& member : members)
              sorter.add(bytes_of(big_endian(member.key)), member.record->bytes());
            members.clear();
          }
        });

    constexpr size_t bytes_at_once = size_t{2} << 20;
    std::string held;
    std::vector<BlockKey> held_keys;
    std::vector<BlockMember> members;
    Sorter::Reader reader = sorter.read();
    for (bool more = reader.next(); more;) {
      const auto key = load_sortable<BlockKey>(reader.key());
      const size_t start = held.size();
      for (ids_.clear(); more && load_sortable<BlockKey>(reader.key()) == key; more = reader.next()) {
        ids_.push_back(Record::at(reader.payload().data()).id());
        if (ids_.size() <= model_.max_block) held += reader.payload();
      }
      if (admit(key)) {
        held_keys.insert(held_keys.end(), ids_.size(), key);
      } else {
        held.resize(start);
      }
      if (more && held.size() < bytes_at_once) continue;
      each_record(held, [&](const Record& record) { members.emplace_back(held_keys[members.size()], record); });
      each_run(std::span(members), &BlockMember::key, [&](std::span<BlockMember> block) { plan(block); });
      run_tasks();
      held.clear();
      held_keys.clear();
      members.clear();
    }
  }

 private:
  // Some rows of a block's triangle of pairs: each member from `first` on, with those before it.
  struct Rows {
    std::span<const BlockMember> members;
    size_t first;
  };
  struct Worker {
    std::vector<ScoredPair> pairs;
    std::vector<BlockKey> keys;      // each member's keys that come before this block's, in order
    std::vector<size_t> key_starts;  // where each member's begin
  };

  template <typename Visit>
  void each_key(std::string_view chunk, size_t rule, Visit visit) const {
    Keyer keys_of(model_.fields, {&model_.blocks[rule], 1}, rule);
    each_record(chunk, [&](const Record& record) {
      for (const BlockKey key : keys_of(record)) visit(key, record);
    });
  }

  bool admit(BlockKey key) {
    const bool is_wanted = sink_.block(key, ids_) && ids_.size() <= model_.max_block;
    if (!is_wanted && ids_.size() > 1) skipped_.insert(key);
    return is_wanted && ids_.size() > 1;
  }

  // Keeps, of identical records, the one with the least id. They share all keys, so every block keeps the same one.
  std::span<const BlockMember> without_copies(std::span<BlockMember> block) {
    std::ranges::sort(block, {}, [](const BlockMember& member) { return uint64_t{member.content} << 32 | member.id; });
    size_t kept = 0;
    for (auto first = block.begin(); first != block.end();) {
      const auto alike_end =
          std::find_if(first, block.end(), [&](const BlockMember& m) { return m.content != first->content; });
      const auto is_copy = [&](const BlockMember& member) { return member.record->is_copy_of(*first->record); };
      const auto end = alike_end == first + 1 ? alike_end : std::stable_partition(first + 1, alike_end, is_copy);
      first->has_copies = end > first + 1;
      if (first->has_copies) {
        ids_.clear();
        for (const BlockMember& copy : std::span(first, end)) ids_.push_back(copy.id);
        sink_.copies(ids_);
      }
      block[kept++] = *std::exchange(first, end);
    }
    return block.first(kept);
  }

  void plan(std::span<BlockMember> members) {
    const std::span<const BlockMember> block = without_copies(members);
    for (size_t first = 0; first < block.size();) {
      size_t end = first;
      for (; end < block.size() && planned_pairs_ < pairs_per_task; ++end) planned_pairs_ += std::max<size_t>(end, 1);
      rows_.push_back({block.first(end), first});
      first = end;
      if (planned_pairs_ < pairs_per_task) continue;
      planned_pairs_ = 0;
      task_starts_.push_back(rows_.size());
      if (task_starts_.size() > tasks_at_once) run_tasks();
    }
  }

  void run_tasks() {
    if (task_starts_.back() != rows_.size()) task_starts_.push_back(rows_.size());
    parallel_for(workspace_.threads, task_starts_.size() - 1, [&](size_t task, size_t worker) {
      constexpr size_t ahead = 4;
      Keyer keys_of(model_.fields, std::span(model_.blocks).first(rule_of(rows_[0].members[0].key) + 1));
      for (size_t i = task_starts_[task]; i < task_starts_[task + 1]; ++i) {
        if (i + 3 * ahead < rows_.size()) prefetch_memory(rows_[i + 3 * ahead].members.data());
        if (i + ahead < rows_.size()) prefetch(rows_[i + ahead].members);
        score(rows_[i], keys_of, workers_[worker]);
      }
    });
    for (Worker& worker : workers_) {
      sink_.pairs(worker.pairs);
      worker.pairs.clear();
    }
    rows_.clear();
    task_starts_.resize(1);
    planned_pairs_ = 0;
  }

  // Inlined, since the compiler drops calls to a function that does nothing else.
  [[gnu::always_inline]] static void prefetch(std::span<const BlockMember> members) {
    for (const BlockMember& member : members.first(std::min<size_t>(members.size(), 8))) {
      const auto* bytes = reinterpret_cast<const char*>(member.record);
      for (const size_t offset : {0, 64, 128}) prefetch_memory(bytes + offset);
    }
  }

  // A pair belongs to the first block that holds both. Blocks are met in the order of their keys.
  void score(const Rows& rows, Keyer& keys_of, Worker& worker) const {
    const BlockKey own = rows.members[0].key;
    worker.keys.clear();
    worker.key_starts.assign(1, 0);
    for (const BlockMember& member : rows.members) {
      for (const BlockKey key : keys_of(*member.record)) {
        if (key < own && !skipped_.contains(key)) worker.keys.push_back(key);
      }
      worker.key_starts.push_back(worker.keys.size());
    }
    const auto earlier_keys = [&](size_t i) {
      return std::span(worker.keys.data() + worker.key_starts[i], worker.keys.data() + worker.key_starts[i + 1]);
    };
    for (size_t i = rows.first; i < rows.members.size(); ++i) {
      const Record& a = *rows.members[i].record;
      for (size_t j = 0; j < i + (rows.members[i].has_copies ? 1 : 0); ++j) {
        if (std::ranges::find_first_of(earlier_keys(i), earlier_keys(j)) != earlier_keys(i).end()) continue;
        const Record& b = *rows.members[j].record;
        Tasks::checkpoint();
        const float bits = model_.weigh(a, b);
        if (!(bits >= least_bits_)) continue;
        worker.pairs.push_back(
            {a.id(), b.id(), static_cast<uint32_t>(a.content()), static_cast<uint32_t>(b.content()), bits});
      }
    }
  }

  const Model& model_;
  Workspace& workspace_;
  boost::unordered_flat_set<BlockKey> skipped_;
  const PairSink& sink_;
  float least_bits_;
  std::vector<uint32_t> ids_;                    // of the block at hand
  std::vector<Unshared<Parts>> found_in_place_;  // its memory serves every rule
  std::vector<Rows> rows_;
  std::vector<size_t> task_starts_{0};
  size_t planned_pairs_ = 0;
  std::vector<Unshared<Worker>> workers_;
};

}  // namespace

void score_pairs(const Model& model, RecordSpool& records, Workspace& workspace, const PairSink& sink) {
  PairScorer scorer(model, workspace, sink);
  for (size_t rule = 0; rule < model.blocks.size(); ++rule) {
    if (records.in_memory()) {
      scorer.score_in_place(records, rule);
    } else {
      scorer.score_sorted(records, rule);
    }
  }
}

}  // namespace er::fuzzy
