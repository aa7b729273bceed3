#include "match/fuzzy/rule.h"

#include "base/bytes.h"
#include "base/text.h"
#include "match/fuzzy/learn/train.h"
#include "pg/names.h"

namespace er::match {
namespace {

using store::RecordNo;

fuzzy::Settings settings_of(const catalog::MatchRule& config, const catalog::Dataset& dataset) {
  const pg::Columns columns = store::readable_columns(dataset);
  const auto resolve = [&](std::string_view written, std::string_view argument) {
    return pg::require_column_loosely(columns, pg::parse_names(written, argument).at(0), "the entity").name;
  };
  try {
    fuzzy::Settings settings = fuzzy::parse_settings(config.compare, config.block, resolve);
    settings.merge_at = config.merge_at;
    settings.review_at = config.review_at;
    settings.max_block = config.max_block;
    fuzzy::check_limits(settings);
    return settings;
  } catch (Error& error) {
    error.detail = concat("This is in fuzzy rule ", quoted_name(config.name), ".");
    throw;
  }
}

}  // namespace

FuzzyRule::FuzzyRule(const store::View& view, const catalog::MatchRule& config)
    : KeyedRule(config, view.config.main_dataset()),
      Partners(view, name(), 0),
      view_(view),
      settings_(settings_of(config, view.config.main_dataset())),
      read_fields_(settings_.fields, store::readable_columns(view.config.main_dataset())),
      stored_(view, config),
      digest_(stored_.digest()) {}

const fuzzy::Model* FuzzyRule::model() {
  if (!model_ && !digest_.empty()) model_ = stored_.load(settings_);
  return model_ ? &*model_ : nullptr;
}

void FuzzyRule::add_to_spool(pg::RowView record) {
  if (!spool_) spool_.emplace(view_.workspace, settings_.fields);
  spool_->add(layout_.number_of(record), read_fields_(record));
}

size_t FuzzyRule::train() {
  view_.progress.begin(concat("train ", name()));
  store::Records(view_, view_.config.main_dataset()).scan([&](const pg::StoredRow& record) {
    view_.progress.count();
    if (layout_.is_active(record)) add_to_spool(record);
  });
  if (!spool_) return 0;
  model_ = fuzzy::train(settings_, *spool_, view_.workspace.threads);
  has_trained_ = true;
  digest_ = StoredModel::digest_of(*model_);
  return spool_->size();
}

void FuzzyRule::store_model(store::Output& output) {
  if (model() != nullptr) stored_.save(output, *model_);
  show_model(output);
}

void FuzzyRule::show_model(store::Output& output) {
  if (model() != nullptr) stored_.show(output, *model_);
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

// The key index needs keys that sort as the blocks do, and that use the whole range of 64 bits.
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

// Only er.train changes a model, but odds and blocks that suited a few records do not suit many.
std::optional<std::string> FuzzyRule::growth_warning() const {
  constexpr uint64_t too_much_growth = 10;
  constexpr uint64_t few_records = 100;
  if (!model_ || scored_count_ <= too_much_growth * (model_->records + few_records)) return std::nullopt;
  return concat("rule ", quoted_name(name()), " was trained on ", model_->records, " records, and now has ",
                scored_count_);
}

void FuzzyRule::score_blocks(store::Scope& scope, BlockSink admit) {
  // Training has spooled all records. If it only restored a lost model, the scope may hold just some of them.
  if (has_trained_ && !scope.is_everything()) {
    spool_.reset();
    has_trained_ = false;
    scope.for_each_record([&](Node node, pg::RowView record) {
      if (scope.is_active(node)) add_to_spool(record);
    });
  }
  if (!spool_) return;
  if (scope.is_everything()) scored_count_ = spool_->size();
  view_.progress.begin(concat("score ", name()));
  if (!has_trained_)
    spool_->update([&](fuzzy::Record& record) { set_rarities(model_->fields, model_->frequencies, record); });
  linker_.emplace(view_.workspace, scope, model_->merge_at);
  const auto take_pairs = [&](std::span<fuzzy::ScoredPair> pairs) { linker_->add(pairs); };
  const auto take_copies = [&](std::span<const uint32_t> numbers) { linker_->add_copies(numbers); };
  const auto take_block = [&](fuzzy::BlockKey block, std::span<const uint32_t> numbers) {
    view_.progress.count();
    return admit(key_of(block), {reinterpret_cast<const RecordNo*>(numbers.data()), numbers.size()});
  };
  score_pairs(*model_, *spool_, view_.workspace, {take_pairs, take_block, take_copies});
  spool_.reset();
}

void FuzzyRule::link(store::Scope& scope, LinkSink& sink) {
  pairs_left_ = std::make_unique<Sorter>(view_.workspace);
  if (!linker_) return;
  linker_->link(sink, [&](Node a, Node b, double score) {
    pairs_left_->add(pair_key(scope.number(a), scope.number(b)), bytes_of(score));
  });
  linker_.reset();
}

std::optional<std::string> FuzzyRule::explain(pg::RowView a, pg::RowView b) {
  if (model() == nullptr) return std::nullopt;
  return model_->explain(prepare(a, prepared_[0]), prepare(b, prepared_[1]));
}

}  // namespace er::match
