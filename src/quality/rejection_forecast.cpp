#include "quality/rejection_forecast.h"

#include <tuple>

#include "base/interrupt.h"

namespace er::quality {
namespace {

using enum RejectionGraph::Version;
using Fall = RejectionGraph::Fall;
using store::RecordState;

bool have_same_target(Reference& reference, pg::RowView a, pg::RowView b) {
  const std::string first(reference.target_of(a).value_or(SourceKey()).key);
  return first == reference.target_of(b).value_or(SourceKey()).key;
}

}  // namespace

RejectionForecast::RejectionForecast(const store::View& view, References& references,
                                     FunctionRef<void(AddRow)> show_rows, const Sources& retried_sources,
                                     bool distrusts_stored)
    : view_(view),
      references_(references),
      own_dataset_(view.config.main_dataset()),
      layout_(own_dataset_),
      records_(view, own_dataset_),
      numbers_and_states_(records_, tables.records.by_key, records_.last_number(), view.workspace,
                          [this](pg::RowView record) {
                            return int64_t{layout_.number_of(record)} << CHAR_BIT |
                                   static_cast<uint8_t>(layout_.state_of(record));
                          }),
      rows_(view.workspace),
      graph_(view.workspace),
      facts_(view.workspace),
      causes_(view.workspace),
      nowhere_(row_named({"/", {}, {}})),
      blockings_(view.workspace) {
  show_rows([&](const catalog::Dataset& dataset, const store::Versions& versions) { add(dataset, versions); });
  add_stored_rejects(retried_sources);
  spread();
  bool has_loss = distrusts_stored;
  for (Record record = 0; record < facts_.size() && !has_loss; ++record) {
    has_loss = facts_[record].was_active && graph_.is_lost(record);
  }
  has_scanned_stored_ = has_loss && std::ranges::any_of(references.all(), &Reference::is_internal);
  if (!has_scanned_stored_) return;
  scan_stored();
  spread();
}

RejectionForecast::Record RejectionForecast::row_named(const RowName& name) {
  const Record row = rows_.number_of(name);
  if (row < graph_.size()) return row;
  facts_.push_back({.is_known = !name.dataset.empty()});
  return graph_.add_record();
}

RejectionForecast::Label RejectionForecast::label_of(Record row, std::string_view rule) {
  const auto number = static_cast<uint32_t>(std::ranges::find(rule_names_, rule) - rule_names_.begin());
  if (number == rule_names_.size()) rule_names_.emplace_back(rule);
  causes_.push_back({row, number});
  return static_cast<Label>(causes_.size() - 1);
}

store::RootCause RejectionForecast::cause_of(Label label) const {
  std::string text;
  const RowName name = rows_.name_of(causes_[label].row, text);
  return {std::string(name.source), std::string(name.dataset), std::string(name.key), rule_names_[causes_[label].rule]};
}

bool RejectionForecast::comes_first(const Fall& a, const Fall& b) const {
  const auto name = [&](Label label) {
    store::RootCause cause = cause_of(label);
    return std::tuple(std::move(cause.dataset), std::move(cause.source), std::move(cause.key), std::move(cause.rule));
  };
  return std::pair(name(a.root), name(a.dependency)) < std::pair(name(b.root), name(b.dependency));
}

void RejectionForecast::add(const catalog::Dataset& dataset, const store::Versions& versions) {
  if (versions.stored != nullptr) {
    std::vector<bool>& shown = shown_[&dataset];
    const auto number = static_cast<size_t>(store::RecordLayout(dataset).number_of(*versions.stored));
    if (number >= shown.size()) shown.resize(2 * number);
    shown[number] = true;
  }
  dataset.is_child() ? add_child(dataset, versions) : add_record(versions);
}

void RejectionForecast::note_stored(Record record, const pg::RowView* row) {
  facts_.update(record, [&](Facts& facts) {
    facts.is_known = true;
    if (row == nullptr) return;
    facts.number = layout_.number_of(*row);
    facts.was_active = layout_.is_active(*row);
    facts.is_deleted = layout_.is_deleted(*row);
  });
}

void RejectionForecast::add_record(const store::Versions& versions) {
  const Record record = row_named({{}, layout_.source_of(versions.identity), layout_.key_of(versions.identity)});
  note_stored(record, versions.stored);
  facts_.update(record, [&](Facts& facts) {
    facts.is_rechecked = versions.rechecked != nullptr;
    facts.is_deleted = facts.is_deleted || versions.deletes;
  });
  if (versions.deletes) return;
  if (versions.incoming != nullptr) add_version(record, incoming, *versions.incoming);
  if (versions.rechecked != nullptr) {
    add_version(record, stored, *versions.rechecked);
  } else if (facts_[record].was_active) {
    graph_.add_version(record, stored);
    for (Reference* reference : references_.of(own_dataset_)) add_dependency(*reference, *versions.stored, stored);
  }
}

void RejectionForecast::add_version(Record record, Version version, const store::CheckedRow& row) {
  if (row.is_rejected()) {
    const auto order = [](const store::Finding& finding) {
      return std::pair(!finding.rejects, std::string_view(finding.rule));
    };
    return graph_.add_fault(record, version, label_of(record, std::ranges::min_element(row.findings, {}, order)->rule));
  }
  graph_.add_version(record, version);
  for (Reference* reference : references_.of(own_dataset_)) add_dependency(*reference, row.values, version);
}

void RejectionForecast::add_child(const catalog::Dataset& dataset, const store::Versions& versions) {
  const store::RecordLayout layout(dataset);
  if (versions.deletes) return;
  std::optional<pg::RowView> kept;
  if (versions.rechecked != nullptr) {
    if (!versions.rechecked->is_rejected()) kept = versions.rechecked->values;
  } else if (versions.stored != nullptr && layout.is_active(*versions.stored)) {
    kept = *versions.stored;
  }
  const store::CheckedRow* row = versions.incoming;
  for (Reference* reference : references_.of(dataset)) {
    if (row != nullptr && !row->is_rejected()) add_dependency(*reference, row->values, incoming);
    // A reference that the source has given up holds nothing against the parent.
    if (kept && (row == nullptr || have_same_target(*reference, row->values, *kept))) {
      add_dependency(*reference, *kept, stored);
    }
  }
}

void RejectionForecast::add_dependency(Reference& reference, pg::RowView row, Version version) {
  const bool is_child = reference.dataset->is_child();
  const store::RecordLayout layout(*reference.dataset);
  if (reference.on_error != (is_child ? Reference::OnError::parent : Reference::OnError::row)) return;
  const std::optional<SourceKey> key = reference.target_of(row);
  if (!key || (!reference.is_internal && references_.target(reference.target_entity).find(*key))) return;

  const Record target = reference.is_internal ? row_named({{}, key->source, key->key}) : nowhere_;
  const Record holder = row_named({reference.dataset->name, layout.source_of(row), layout.key_of(row)});
  const Label label = label_of(holder, reference.rule);
  if (!is_child) return graph_.add_dependency(holder, version, target, label);

  const Record parent = row_named({{}, layout.source_of(row), row.text(layout.parent)});
  if (version == stored) graph_.add_dependency(parent, stored, target, label);
  if (graph_.has(parent, incoming)) {
    graph_.add_dependency(parent, incoming, target, label);
  } else if (version == incoming) {
    blockings_.push_back({parent, target, label});
  }
}

void RejectionForecast::add_stored_rejects(const Sources& retried_sources) {
  const auto& table = tables.rejects;
  store::TableView(view_, table).scan([&](const pg::StoredRow& reject) {
    const RowName name{reject.text(table.dataset), reject.text(table.source_name), reject.text(table.source_key)};
    if (!name.dataset.empty() || name.key.empty() || retried_sources.contains(name.source)) return;
    const Record record = row_named(name);
    if (facts_[record].is_known) return;
    const RowName root_name{reject.text(table.root_dataset), reject.text(table.root_source),
                            reject.text(table.root_key)};
    const Label root = reject[table.root_source] ? label_of(row_named(root_name), reject.text(table.root_rule))
                                                 : label_of(record, reject.text(table.rule));
    const Fall earlier = graph_.fall(record, incoming);
    if (!earlier || cause_of(root).rule < cause_of(earlier.root).rule) graph_.add_fault(record, incoming, root);
  });
}

RecordOutcome RejectionForecast::stored_outcome_of(SourceKey key) {
  using enum RecordOutcome::State;
  const std::optional<int64_t> found = numbers_and_states_.find(key.source, key.key);
  if (!found) return {};
  const auto state = static_cast<RecordState>(*found & UCHAR_MAX);
  return {.state = state == RecordState::active    ? active
                   : state == RecordState::deleted ? deleted
                                                   : lost,
          .number = static_cast<store::RecordNo>(*found >> CHAR_BIT)};
}

void RejectionForecast::scan_stored() {
  for (const catalog::Dataset& dataset : view_.config.datasets) {
    const std::span<Reference* const> references = references_.of(dataset);
    if (dataset.is_child() && std::ranges::count(references, Reference::OnError::parent, &Reference::on_error) == 0)
      continue;
    const std::vector<bool>& shown = shown_[&dataset];
    const store::Records records(view_, dataset);
    records.scan([&](const pg::StoredRow& row) {
      view_.progress.count();
      const auto number = static_cast<size_t>(records.layout().number_of(row));
      if (number < shown.size() && shown[number]) return;
      if (!dataset.is_child()) take_as_stored(row_named({{}, layout_.source_of(row), layout_.key_of(row)}), &row);
      for (Reference* reference : references) {
        if (reference->is_internal && records.layout().is_active(row)) add_dependency(*reference, row, stored);
      }
    });
  }
}

void RejectionForecast::take_as_stored(Record record, const pg::RowView* row) {
  note_stored(record, row);
  if (facts_[record].was_active) graph_.add_version(record, stored);
}

void RejectionForecast::spread() {
  pg::Arena memory;
  for (Record record = 0; record < facts_.size(); ++record) {
    if (facts_[record].is_known) continue;
    check_interrupts();
    const pg::AllocateIn scope(memory);
    std::string text;
    const RowName name = rows_.name_of(record, text);
    take_as_stored(record, records_.keyed(pg::make_text(name.source), pg::make_text(name.key)));
    memory.reset();
  }
  graph_.spread([&](const Fall& a, const Fall& b) { return comes_first(a, b); });

  for (size_t i = 0; i < blockings_.size(); ++i) {
    facts_.update(blockings_[i].parent, [](Facts& facts) { facts.blocked = {}; });
  }
  for (size_t i = 0; i < blockings_.size(); ++i) {
    const auto [parent, target, label] = blockings_[i];
    if (!graph_.is_lost(target) || graph_.is_lost(parent)) continue;
    const Fall fall{graph_.shown_fall(target) ? graph_.shown_fall(target).root : label, label};
    facts_.update(parent, [&](Facts& facts) {
      if (!facts.blocked || comes_first(fall, facts.blocked)) facts.blocked = fall;
    });
  }
}

RecordOutcome RejectionForecast::outcome_of(SourceKey key) {
  using enum RecordOutcome::State;
  const std::optional<Record> record = rows_.find({{}, key.source, key.key});
  if (!record) return stored_outcome_of(key);
  const Facts facts = facts_[*record];
  const Fall fall = facts.blocked ? facts.blocked : graph_.shown_fall(*record);
  return {!graph_.is_lost(*record)    ? active
          : facts.is_deleted          ? deleted
          : fall || facts.number != 0 ? lost
                                      : unknown,
          fall ? std::optional(cause_of(fall.root)) : std::nullopt, facts.number};
}

std::optional<RejectionForecast::BrokenReference> RejectionForecast::broken_reference_of(SourceKey key,
                                                                                         Version version) {
  const std::optional<Record> record = rows_.find({{}, key.source, key.key});
  if (!record) return std::nullopt;
  const Fall blocked = version == incoming ? facts_[*record].blocked : Fall();
  const Fall fall = blocked ? blocked : graph_.fall(*record, version);
  if (fall.dependency == RejectionGraph::none) return std::nullopt;
  return BrokenReference{cause_of(fall.dependency), cause_of(fall.root)};
}

void RejectionForecast::for_each_record_to_recheck(FunctionRef<void(store::RecordNo, Version)> visit) {
  for (Record record = 0; record < facts_.size(); ++record) {
    const Facts facts = facts_[record];
    if (facts.was_active && !facts.is_rechecked && graph_.fall(record, stored)) visit(facts.number, stored);
    if (facts.blocked) visit(facts.number, incoming);
  }
}

void RejectionForecast::for_each_withheld(FunctionRef<void(SourceKey)> visit) {
  for (Record record = 0; record < facts_.size(); ++record) {
    if (facts_[record].number == 0 || facts_[record].is_deleted || !graph_.is_lost(record)) continue;
    std::string text;
    const RowName name = rows_.name_of(record, text);
    visit({name.source, name.key});
  }
}

}  // namespace er::quality
