// er.erase: the person leaves as in any delete, so that `changes` reports it, and then every version is purged.
#include <map>

#include "pg/arguments.h"
#include "run/batch_shell.h"
#include "run/steps.h"
#include "stage/fingerprint_cache.h"
#include "steward/regrouping.h"

namespace er::history {
namespace {

using steward::RecordList;

// Takes the cluster out of xref, marks its records as deleted, and returns them.
RecordList delete_cluster(run::Batch& batch, run::Steps& steps, GlobalId id) {
  if (store::TableView(batch.view, store::tables.xref).first(store::tables.xref.by_id, {Int64GetDatum(id)}) == nullptr)
    return {};
  steward::Regrouping regrouping(batch.view);
  RecordList members = regrouping.take_cluster(id);
  steps.publish_later(regrouping.carry_out(batch.writer, {}).changed);

  store::Records records(batch.view, batch.view.config.main_dataset());
  store::Edits edits(records, batch.writer);
  pg::Row row = records.new_row();
  for (const store::RecordNo number : members) {
    const pg::StoredRow& stored = *records.numbered(number);
    row.assign(stored);
    row.set(records.layout().state, CharGetDatum(static_cast<char>(store::RecordState::deleted)));
    edits.update(stored, row);
  }
  edits.finish();
  return members;
}

// `records` is a query for the sources and keys.
size_t purge(run::Batch& batch, const std::string& records, const pg::Parameters& parameters) {
  batch.writer.has_changed_data = true;
  std::map<std::pair<std::string, std::string>, RecordList> purged;
  const std::string query = concat(
      "SELECT purged.* FROM (SELECT array_agg(source), array_agg(key) FROM (", records,
      ") r (source, key)) person (sources, keys), er_internal.purge_person(sources, keys, ", batch.id, ") purged");
  const size_t count = batch.entity.execute(query, parameters, {TEXTOID, TEXTOID, INT4OID}, [&](pg::RowView row) {
    purged[{std::string(row.text(0)), std::string(row.text(1))}].push_back(
        static_cast<store::RecordNo>(row.integer(2)));
  });
  for (const auto& [feed, numbers] : purged) {
    stage::FingerprintLog log(batch.view, feed.first, feed.second);
    log.forget(batch.writer, numbers);
    // A child row that has passed to someone else stays, and the next load must still see if it has gone.
    store::Records records(batch.view, batch.view.config.dataset(feed.second));
    for (const store::RecordNo number : numbers) {
      if (!log.stamp().empty() && records.numbered(number) != nullptr) log.append_unknown(batch.writer, number);
    }
    log.flush(batch.writer);
  }
  return count;
}

run::BatchCall erasure_in(const pg::Arguments& arguments) {
  return {.entity = arguments.text(0), .kind = "erase", .access = catalog::Access::owner};
}

}  // namespace

ER_PROCEDURE(er_erase) {
  const pg::Arguments arguments(fcinfo);
  const GlobalId id = arguments.integer(1);
  run::run_batch(erasure_in(arguments), [&](run::OpenBatch& batch) {
    batch.entity.execute("CALL er_internal.check_erasable($1)", {id});
    {
      run::Steps steps(batch);
      // Requests and common keys may have counted on the records, which will not be there for the next
      // run to look at.
      if (!steps.merge_again(delete_cluster(batch, steps, id))) steps.forget_merge();
      steps.publish_waiting();
      steps.finish();
    }
    return concat("erased ID ", id,
                  "; records and child rows: ", purge(batch, "SELECT * FROM er_internal.records_of_person($1)", {id}));
  });
}

ER_PROCEDURE(er_erase_key) {
  const pg::Arguments arguments(fcinfo);
  run::run_batch(erasure_in(arguments), [&](run::OpenBatch& batch) {
    const pg::Parameters record{arguments.text(1), arguments.text(2)};
    batch.entity.execute("CALL er_internal.check_key_is_erasable($1, $2)", record);
    purge(batch, "SELECT $1, $2", record);
    return "erased the rows of that key";
  });
}

}  // namespace er::history
