#include "match/fuzzy/rule.h"

#include "base/bytes.h"
#include "base/text.h"
#include "match/fuzzy/learn/train.h"
#include "pg/names.h"

namespace er::match {
namespace {

using store::RecordNo;

fuzzy::Settings settings_of(const store::ConfigRow& config, const store::Dataset& dataset) {
  const pg::Columns columns = store::readable_columns(dataset);
  const auto resolve = [&](std::string_view written, std::string_view argument) {
    return pg::require_column_loosely(columns, pg::parse_names(written, argument).at(0), "the entity").name;
  };
  try {
    const std::string block = config.text("block");
    fuzzy::Settings settings = fuzzy::parse_settings(
        config.text("compare"), config.has("block") ? std::optional<std::string_view>(block) : std::nullopt, resolve);
    if (config.has("merge_at")) settings.merge_at = config.real("merge_at");
    if (config.has("review_at")) settings.review_at = config.real("review_at");
    if (config.has("max_block")) settings.max_block = config.integer("max_block");
    fuzzy::check_limits(settings);
    return settings;
  } catch (Error& error) {
    error.detail = concat("This is in fuzzy rule ", quoted_name(config.text("rule")), ".");
    throw;
  }
}

}  // namespace

FuzzyRule::FuzzyRule(store::Batch& batch, const store::ConfigRow& config)
    : KeyedRule(config, batch.entity.main_dataset()),
      Partners(batch, name(), 0),
      batch_(batch),
      settings_(settings_of(config, batch.entity.main_dataset())),
      read_fields_(settings_.fields, store::readable_columns(batch.entity.main_dataset())),
      stored_(batch, config) {}

const fuzzy::Model* FuzzyRule::model() {
  if (!model_ && !stored_.digest().empty()) model_ = stored_.load(settings_);
  return model_ ? &*model_ : nullptr;
}

void FuzzyRule::add_to_spool(pg::RowView record) {
  if (!spool_) spool_.emplace(batch_.workspace, settings_.fields);
  spool_->add(layout_.number_of(record), read_fields_(record));
}

size_t FuzzyRule::train(store::Records& records) {
  store::Step& step = batch_.add_step("train", name());
  const store::StepTimer timer(step);
  batch_.progress.begin(concat("train ", name()));
  records.scan([&](const pg::StoredRow& record) {
    batch_.progress.count();
    if (layout_.is_active(record)) add_to_spool(record);
  });
  if (!spool_) {
    step.skipped = "no record to learn from";
    return 0;
  }
  step.counts.read = static_cast<int64_t>(spool_->size());
  model_ = fuzzy::train(settings_, *spool_, batch_.workspace.threads);
  has_trained_ = true;
  stored_.save(*model_);
  stored_.show(*model_);
  return spool_->size();
}

const fuzzy::Record& FuzzyRule::prepare(pg::RowView record, Prepared& prepared) {
  const std::span<const std::string_view> values = read_fields_(record);
  if (!std::ranges::equal(values, prepared.values)) {
    prepared.values.resize(values.size());
    std::ranges::copy(values, prepared.values.begin());
    prepared.bytes.clear();
    fuzzy::Record::append(prepared.bytes, settings_.fields, 0, values);
    fuzzy::set_rarities(model_->fields, model_->frequencies, fuzzy::Record::at(prepared.bytes.data()));
  }
  return fuzzy::Record::at(prepared.bytes.data());
}

// Keeps the order of the blocks, and spreads them over all values, as the key index needs.
Hash128 FuzzyRule::key_of(fuzzy::BlockKey block) const {
  return {block * (fuzzy::most_block_rules / model_->blocks.size()), block ^ seed_};
}

void FuzzyRule::append_keys(pg::RowView record, std::vector<Hash128>& keys) {
  if (model() == nullptr) return;
  if (!keyer_) keyer_.emplace(model_->fields, model_->blocks);
  for (const fuzzy::BlockKey block : (*keyer_)(prepare(record, prepared_[1]))) keys.push_back(key_of(block));
}

std::string FuzzyRule::key_text(pg::RowView record, const Hash128& key) {
  const fuzzy::BlockKey block = key.low ^ seed_;
  const std::string values = shared_values(model_->fields, model_->blocks, prepare(record, prepared_[1]), block);
  std::string text = describe(model_->fields, model_->blocks[fuzzy::rule_of(block)]);
  const auto add_values = [&] { text += concat(": ", pg::from_utf8(values)); };
  // Folding may yield a letter that the database's encoding lacks, as the micro sign does.
  is_ascii(values) ? add_values() : static_cast<void>(pg::attempt(add_values));
  return text;
}

bool FuzzyRule::may_link(pg::RowView a, pg::RowView b) {
  return model_->weigh(prepare(a, prepared_[0]), prepare(b, prepared_[1])) >= fuzzy::bits_of(model_->review_at);
}

void FuzzyRule::add_record(pg::RowView record) {
  if (!has_trained_ && model() != nullptr) add_to_spool(record);
}

// The model stays frozen, as promised. But odds and blocks that suited a few records do not suit many.
void FuzzyRule::note_growth(const store::Scope& scope) const {
  constexpr uint64_t too_much_growth = 10;
  constexpr uint64_t few_records = 100;
  if (batch_.dry_run || !scope.is_everything() || spool_->size() <= too_much_growth * (model_->records + few_records)) {
    return;
  }
  pg::notice(concat("rule ", quoted_name(name()), " was trained on ", model_->records, " records, and now has ",
                    spool_->size()),
             "Call er.train, and then run again.");
}

void FuzzyRule::score_blocks(store::Scope& scope, BlockSink admit) {
  if (scope.is_everything() && model() != nullptr) stored_.show(*model_);
  if (has_trained_ && !scope.is_everything()) {  // a lost model came out as it had been, so not all is matched again
    spool_.reset();
    has_trained_ = false;
    scope.for_each_record([&](Node node, pg::RowView record) {
      if (scope.is_active(node)) add_to_spool(record);
    });
  }
  if (!spool_) return;
  note_growth(scope);
  batch_.progress.begin(concat("score ", name()));
  if (!has_trained_)
    spool_->update([&](fuzzy::Record& record) { set_rarities(model_->fields, model_->frequencies, record); });
  linker_.emplace(batch_.workspace, scope, model_->merge_at);
  const auto take_pairs = [&](std::span<fuzzy::ScoredPair> pairs) { linker_->add(pairs); };
  const auto take_copies = [&](std::span<const uint32_t> numbers) { linker_->add_copies(numbers); };
  const auto take_block = [&](fuzzy::BlockKey block, std::span<const uint32_t> numbers) {
    batch_.progress.count();
    return admit(key_of(block), {reinterpret_cast<const RecordNo*>(numbers.data()), numbers.size()});
  };
  score_pairs(*model_, *spool_, batch_.workspace, {take_pairs, take_block, take_copies});
  spool_.reset();
}

void FuzzyRule::link(store::Scope& scope, LinkSink& sink) {
  pairs_left_ = std::make_unique<Sorter>(batch_.workspace);
  if (!linker_) return;
  linker_->link(sink, [&](Node a, Node b, double score) {
    pairs_left_->add(StoredPairs::key_of(scope.number(a), scope.number(b)), bytes_of(score));
  });
  linker_.reset();
}

std::optional<std::string> FuzzyRule::explain(pg::RowView a, pg::RowView b) {
  if (model() == nullptr) return std::nullopt;
  return model_->explain(prepare(a, prepared_[0]), prepare(b, prepared_[1]));
}

}  // namespace er::match
