#include "quality/dependencies.h"

namespace er::quality {
namespace {

using State = RecordOutcome::State;
using OnError = Reference::OnError;

std::string record_named(SourceKey key) { return concat(quoted_name(key.key), " of source ", quoted_name(key.source)); }

const char* word_for(State state) {
  return state == State::lost ? "rejected" : state == State::deleted ? "deleted" : "unknown";
}

bool says_what_is_stored(const catalog::Dataset& dataset, const store::Versions& versions, pg::RowView row) {
  const store::RecordLayout layout(dataset);
  if (versions.stored == nullptr || layout.is_deleted(*versions.stored)) return false;
  const pg::RowView stored = versions.rechecked != nullptr ? versions.rechecked->values.view() : *versions.stored;
  for (size_t i = 0; i < layout.attribute_count; ++i) {
    if (!pg::identical(dataset.attributes[i], row[i], stored[i])) return false;
  }
  return row.text(layout.parent) == stored.text(layout.parent);
}

}  // namespace

Dependencies::Dependencies(const store::View& view, bool all_rows_are_new)
    : view_(view),
      references_(view),
      all_rows_are_new_(all_rows_are_new),
      previews_(all_rows_are_new || std::ranges::any_of(references_.all(), [](const Reference& reference) {
                  return reference.is_internal || reference.on_error == OnError::parent;
                })) {}

void Dependencies::make_forecast(FunctionRef<void(RejectionForecast::AddRow)> show_rows,
                                 const RejectionForecast::Sources& retried_sources, bool distrusts_stored) {
  forecast_.emplace(view_, references_, show_rows, retried_sources, distrusts_stored);
}

bool Dependencies::needs_preview(const catalog::Dataset& dataset) {
  return dataset.is_child() ? std::ranges::count(references_.of(dataset), OnError::parent, &Reference::on_error) > 0
                            : previews_;
}

void Dependencies::check(const catalog::Dataset& dataset, const store::Versions& versions) {
  if (versions.incoming != nullptr && !versions.incoming->is_rejected()) {
    check_row(dataset, versions, RejectionForecast::Version::incoming);
    if (!versions.incoming->is_rejected()) return;
  }
  if (versions.rechecked != nullptr && !versions.rechecked->is_rejected()) {
    check_row(dataset, versions, RejectionForecast::Version::stored);
  }
}

// A row gets one finding that rejects it: the one whose root is nearest.
void Dependencies::check_row(const catalog::Dataset& dataset, const store::Versions& versions,
                             RejectionForecast::Version version) {
  store::CheckedRow& row = *(version == RejectionForecast::Version::incoming ? versions.incoming : versions.rechecked);
  const store::RecordLayout layout(dataset);
  const bool is_forecast = previews_ && !dataset.is_child();
  if (is_forecast) {
    if (const auto broken =
            forecast().broken_reference_of({layout.source_of(row.values), layout.key_of(row.values)}, version)) {
      return row.findings.push_back(finding_of(*broken, row.values));
    }
  }
  std::optional<store::Finding> nearest;
  int least_distance = 0;
  const auto consider = [&](store::Finding finding, SourceKey direct_cause) {
    const auto& root = finding.root;
    const int distance = !root ? 0 : root->dataset.empty() && root->key == direct_cause.key ? 1 : 2;
    if (nearest && least_distance <= distance) return;
    nearest = std::move(finding);
    least_distance = distance;
  };
  for (Reference* reference : references_.of(dataset)) {
    std::optional<store::Finding> finding = check_reference(*reference, row.values);
    if (finding && finding->rejects) consider(*finding, *reference->target_of(row.values));
    if (finding && !finding->rejects) row.findings.push_back(*finding);
  }
  if (auto finding = dataset.is_child() ? check_parent(dataset, versions, row) : std::nullopt) {
    consider(*finding, {{}, row.values.view().text(layout.parent)});
  }
  if (nearest) row.findings.push_back(*nearest);
}

std::optional<store::Finding> Dependencies::check_parent(const catalog::Dataset& dataset,
                                                         const store::Versions& versions, store::CheckedRow& row) {
  const store::RecordLayout layout(dataset);
  const SourceKey parent{layout.source_of(row.values), row.values.view().text(layout.parent)};
  const RecordOutcome outcome = forecast().outcome_of(parent);
  row.parent_number = outcome.number;
  if (outcome.state == State::active && !outcome.root) return std::nullopt;
  // A parent that was good keeps the child rows that it had then.
  const bool was_good = outcome.state == State::active || outcome.state == State::deleted;
  if (was_good &&
      (&row == versions.rechecked || (!all_rows_are_new_ && says_what_is_stored(dataset, versions, row.values)))) {
    return std::nullopt;
  }
  const bool is_rejected = outcome.root || outcome.state == State::lost;
  return store::Finding{.rule = is_rejected ? "rejected_parent" : "unknown_parent",
                        .message = parent.key.empty() ? "its parent_key is missing"
                                                      : concat("its parent, ", record_named(parent), ", is ",
                                                               word_for(is_rejected ? State::lost : outcome.state)),
                        .rejects = true,
                        .may_mend = true,
                        .root = outcome.root};
}

bool Dependencies::is_missing(Reference& reference, SourceKey key) {
  return reference.is_internal ? forecast().outcome_of(key).state != State::active
                               : !references_.target(reference.target_entity).find(key);
}

std::optional<store::Finding> Dependencies::check_reference(Reference& reference, pg::RowView row) {
  const std::optional<SourceKey> key = reference.target_of(row);
  if (!key || !is_missing(reference, *key)) return std::nullopt;
  const RecordOutcome outcome = reference.is_internal ? forecast().outcome_of(*key) : RecordOutcome();
  return store::Finding{
      .rule = reference.rule,
      .message = concat("it refers to ", reference.target_entity, " ", record_named(*key), ", which is ",
                        reference.is_internal ? word_for(outcome.state) : "unknown, rejected or deleted"),
      .rejects = reference.on_error != OnError::warn,
      .may_mend = true,
      .root = outcome.root};
}

store::Finding Dependencies::finding_of(const RejectionForecast::BrokenReference& broken, pg::RowView row) {
  const store::RootCause& cause = broken.reference;
  Reference& reference = *std::ranges::find(references_.all(), cause.rule, &Reference::rule);
  std::optional<store::Finding> finding = cause.dataset.empty() ? check_reference(reference, row) : std::nullopt;
  if (finding) {
    if (finding->root) finding->root = broken.root;
    return *finding;
  }
  return {
      .rule = cause.rule,
      .message = concat(cause.dataset.empty()
                            ? "its stored version"
                            : concat("its row ", quoted_name(cause.key), " in dataset ", quoted_name(cause.dataset)),
                        " refers to a record of ", reference.target_entity, " that is unknown, rejected or deleted"),
      .rejects = true,
      .may_mend = true,
      .root = broken.root};
}

}  // namespace er::quality
