// The measures that fuzzy rules use, for SQL.
#include "match/fuzzy/compare/agreement.h"
#include "match/fuzzy/compare/similarity.h"
#include "match/fuzzy/frequencies.h"
#include "match/fuzzy/settings.h"
#include "pg/value.h"

namespace er::match {
namespace {

// The work grows with the product of the two lengths, and cannot be cancelled.
std::string_view measurable_text(Datum value) {
  constexpr size_t most_characters = 10'000;
  const std::string_view text = pg::to_utf8(pg::view_of(value));
  if (text.size() <= most_characters ||
      (text.size() <= 4 * most_characters && fuzzy::character_count(text) <= most_characters)) {
    return text;
  }
  throw Error(sqlstate::program_limit_exceeded, concat("a text to measure has over ", most_characters, " characters"),
              "Shorten it with left().");
}

// The first two arguments, as records of one field in which all values and words are equally rare.
class TwoValues {
 public:
  TwoValues(FunctionCallInfo call, fuzzy::Kind kind) : fields_{{.column = {}, .kind = kind}} {
    static const fuzzy::TermTable table{.unlisted = 1};
    static const fuzzy::Frequencies equally_rare{{table, table, table}};
    for (size_t i = 0; i < bytes_.size(); ++i) {
      const std::string_view text = pg::to_utf8(pg::view_of(call->args[i].value));
      fuzzy::Record::append(bytes_[i], fields_, 0, {&text, 1});
      set_rarities(fields_, equally_rare, fuzzy::Record::at(bytes_[i].data()));
    }
  }

  fuzzy::Level level() const {
    fuzzy::Agreement agreement;
    compare(fields_, record(0), record(1), &agreement);
    return agreement.level;
  }

  double word_similarity() const {
    return record(0).has(0) && record(1).has(0) ? overlap(record(0)[0], record(1)[0]).cosine : 0;
  }

 private:
  const fuzzy::Record& record(size_t i) const { return fuzzy::Record::at(bytes_[i].data()); }

  fuzzy::RuleFields fields_;
  std::array<std::string, 2> bytes_;
};

}  // namespace

ER_FUNCTION(er_edit_distance) {
  const size_t edits = fuzzy::edit_distance(measurable_text(PG_GETARG_DATUM(0)), measurable_text(PG_GETARG_DATUM(1)));
  return Int32GetDatum(static_cast<int32>(edits));
}

ER_FUNCTION(er_jaro_winkler) {
  return Float8GetDatum(fuzzy::jaro_winkler(measurable_text(PG_GETARG_DATUM(0)), measurable_text(PG_GETARG_DATUM(1))));
}

ER_FUNCTION(er_token_similarity) { return Float8GetDatum(TwoValues(fcinfo, fuzzy::Kind::text).word_similarity()); }

ER_FUNCTION(er_agreement) {
  return pg::make_text(name_of(TwoValues(fcinfo, fuzzy::parse_kind(pg::view_of(PG_GETARG_DATUM(2)))).level()));
}

}  // namespace er::match
