// What the procedures that configure sources ask of the staging code.
#include "catalog/access.h"
#include "pg/arguments.h"
#include "stage/converter.h"
#include "stage/erased_keys.h"

namespace er::stage {
namespace {

const Feed& feed_named(const catalog::Entity& entity, const pg::Arguments& arguments) {
  for (const Feed& feed : entity.config().feeds) {
    if (feed.source == arguments.text(1) && feed.dataset->name == arguments.text(2)) return feed;
  }
  throw Error(sqlstate::undefined_object, concat("there is no source ", quoted_name(arguments.text(1))),
              "Add it with er.add_source.");
}

}  // namespace

ER_PROCEDURE(er_bindable_columns) {
  const pg::Arguments arguments(fcinfo);
  const catalog::BorrowedEntity entity(arguments.text(0));
  const FeedQuery::Bindable bindable = FeedQuery::bindable(feed_named(entity, arguments));
  pg::ResultSet(fcinfo).add({pg::make_array(bindable.attributes), pg::make_array(bindable.unused_columns)});
}

// Fails now as the next run would.
ER_PROCEDURE(er_check_feed) {
  const pg::Arguments arguments(fcinfo);
  const catalog::BorrowedEntity entity(arguments.text(0));
  const store::View view(entity);
  const Feed& feed = feed_named(entity, arguments);
  const FeedQuery query(feed);
  const Converter converter(view, feed, &query, nullptr);
  pg::read_rows(concat(query.sql, " LIMIT 0"), query.columns, [](pg::RowView) {});
}

ER_FUNCTION(er_tidied) {
  const std::string_view text = pg::view_of(PG_GETARG_DATUM(0));
  const std::string_view tidy = pg::tidied(text);
  if (tidy.empty()) PG_RETURN_NULL();
  return tidy == text ? PG_GETARG_DATUM(0) : pg::make_text(tidy);
}

ER_FUNCTION(er_erased_key_hash) {
  const pg::Arguments arguments(fcinfo);
  return ErasedKeys::hash_of(arguments.text(0), arguments.text(1), arguments.text(2));
}

}  // namespace er::stage
