#include "stage/renamed_labels.h"

#include <iomanip>
#include <sstream>

#include "pg/definitions.h"
#include "store/records.h"

namespace er::stage {
namespace {

using catalog::tables;
using Labels = std::vector<pg::EnumLabel>;

// What has become of one attribute's labels.
struct Renaming {
  bool is_array = false;
  std::map<std::string, std::string> new_labels;
};
using Renamings = std::map<std::string, Renaming>;  // by attribute

std::string to_stamp(const Labels& labels) {
  std::ostringstream stamp;
  for (const pg::EnumLabel& label : labels) stamp << label.oid << std::quoted(label.text);
  return stamp.str();
}

Labels from_stamp(const std::string& text) {
  Labels labels;
  std::istringstream stamp(text);
  for (pg::EnumLabel label{}; stamp >> label.oid >> std::quoted(label.text);) labels.push_back(label);
  return labels;
}

// A label keeps its OID, except in a restored dump. There, a label that has gone is known by its position.
std::map<std::string, std::string> find_new_labels(const Labels& before, const Labels& now) {
  std::map<std::string, std::string> new_labels;
  const auto with_oid = [&](const pg::EnumLabel& label) {
    return std::ranges::find(now, label.oid, &pg::EnumLabel::oid);
  };
  const bool has_same_oids =
      std::ranges::all_of(before, [&](const auto& label) { return with_oid(label) != now.end(); });
  for (size_t i = 0; i < before.size(); ++i) {
    const std::string& old = before[i].text;
    if (has_same_oids) {
      if (with_oid(before[i])->text != old) new_labels[old] = with_oid(before[i])->text;
    } else if (before.size() == now.size() && std::ranges::count(now, old, &pg::EnumLabel::text) == 0) {
      new_labels[old] = now[i].text;
    }
  }
  return new_labels;
}

std::string renamed(const std::string& text, const Renaming& renaming) {
  const auto& labels = renaming.new_labels;
  if (!renaming.is_array) return labels.contains(text) ? labels.at(text) : text;
  std::istringstream in(text);
  std::ostringstream out;
  const auto is_at_delimiter = [&] { return in.peek() == '{' || in.peek() == ',' || in.peek() == '}'; };
  while (in.peek() != EOF) {
    const bool is_quoted = in.peek() == '"';
    std::string item;
    if (is_quoted) in >> std::quoted(item);
    while (!is_quoted && in.peek() != EOF && !is_at_delimiter()) item += static_cast<char>(in.get());
    const bool is_renamed = labels.contains(item) && (is_quoted || (!item.empty() && item != "NULL"));
    is_quoted || is_renamed ? out << std::quoted(is_renamed ? labels.at(item) : item) : out << item;
    if (is_at_delimiter()) out.put(static_cast<char>(in.get()));
  }
  return out.str();
}

// `column` has names and texts in turn.
void rename_in(store::Edits& edits, const pg::StoredRow& stored, size_t column, const Renamings& renamings) {
  if (!stored[column]) return;
  std::vector<std::string> items = pg::strings_of(stored.values[column]);
  for (size_t i = 0; i + 1 < items.size(); i += 2) {
    if (const auto found = renamings.find(items[i]); found != renamings.end())
      items[i + 1] = renamed(items[i + 1], found->second);
  }
  pg::Row row = edits.table().new_row();
  row.assign(stored);
  row.set(column, pg::make_array(items));
  edits.update(stored, row);
}

}  // namespace

void follow_renamed_labels(const store::View& view, store::Applied& applied, store::Output& output) {
  for (const catalog::Dataset& dataset : view.config.datasets) {
    Renamings renamings;
    for (const pg::Column& attribute : dataset.attributes) {
      if (attribute.type < FirstNormalObjectId) continue;
      const Oid element = pg::call([&] { return get_base_element_type(attribute.type); });
      const Labels labels = pg::labels_of(pg::base_type(OidIsValid(element) ? element : attribute.type));
      if (labels.empty()) continue;
      const std::string subject = concat("labels/", dataset.name, "/", attribute.name);
      auto new_labels = find_new_labels(from_stamp(applied.stamp_of(subject)), labels);
      if (!new_labels.empty()) renamings[attribute.name] = {OidIsValid(element), std::move(new_labels)};
      applied.set(output, subject, to_stamp(labels));
    }
    if (renamings.empty()) continue;

    store::Records records(view, dataset);
    store::Edits record_edits(records, output);
    records.scan(
        [&](const pg::StoredRow& record) { rename_in(record_edits, record, records.layout().raw, renamings); });
    record_edits.finish();

    store::TableView rejects(view, tables.rejects);
    store::Edits reject_edits(rejects, output);
    rejects.scan([&](const pg::StoredRow& reject) {
      if (reject.text(tables.rejects.dataset) == dataset.name)
        rename_in(reject_edits, reject, tables.rejects.given, renamings);
    });
    reject_edits.finish();
  }
}

}  // namespace er::stage
