// The stored format: every table of an entity's schema. Creating, checking, granting, pruning, erasing and dropping
// all follow this description, so a new table needs only its entry here and, once released, a migration.
//
// A member is a column's position in a row, or an index's among the table's: row.text(tables.xref.source_key).
// A versioned table also has the column batch_id. In `dataset` columns the entity's own records are named ''.
#pragma once

#include "catalog/table_format.h"

namespace er::catalog {

inline constexpr int64_t format_version = 2;

struct Format {
  using enum Type;
  using enum Role;
  using enum Erasure;

  std::vector<const TableFormat*> all;

  // Columns that several tables share.
  struct MatchRules : TableFormat {
    size_t ruleset = column("ruleset", text), rule = column("rule", text),
           kind = one_of("kind", {"key", "pairs", "fuzzy", "conflict"}), keys = optional("keys", text),
           condition = optional("condition", text), review = optional("review", flag),
           case_sensitive = optional("case_sensitive", flag), max_shared = optional("max_shared", count),
           relation = optional("relation", text), merge_at = optional("merge_at", real),
           review_at = optional("review_at", real), compare = optional("compare", text),
           block = optional("block", text), max_block = optional("max_block", integer);
    size_t by_name = key({ruleset, rule});
  };
  struct QualityRules : TableFormat {
    size_t phase = one_of("phase", {"source", "golden"}), rule = column("rule", text),
           position = column("position", number), suite = column("suite", text), dataset = column("dataset", text),
           attribute = optional("attribute", text), expression = column("expression", text),
           applies_when = optional("applies_when", text), severity = one_of("severity", {"reject", "warn"}),
           message = optional("message", text), downgrade = optional("downgrade", share);
  };
  // A row for each finding. `given` is the source row as names and texts in turn. Without a root, the row is its own.
  struct Problems : TableFormat {
    size_t source_name = column("source_name", c_text), dataset = column("dataset", c_text),
           source_key = optional("source_key", c_text), rule = column("rule", text), message = column("message", text),
           given = column("given", texts), may_mend = column("may_mend", flag),
           root_source = optional("root_source", text), root_dataset = optional("root_dataset", text),
           root_key = optional("root_key", text), root_rule = optional("root_rule", text);
    size_t by_key = index({source_name, dataset, source_key}), by_may_mend = index({source_name, dataset, may_mend});
  };

  // Configuration

  // Its one row marks the schema as an entity.
  struct : TableFormat {
    size_t format_version = column("format_version", count), search_path = column("search_path", text),
           salt = column("salt", text), ruleset = column("ruleset", text),
           config_version = column("config_version", number), batch_group = optional("batch_group", text),
           pruned_before = column("pruned_before", number);
  } entity{{all, "er_entity", configuration, impersonal, {}}};
  // It stays empty: access.sql grants its columns.
  struct : TableFormat {
    size_t reader = optional("reader", flag), steward = optional("steward", flag), runner = optional("operator", flag);
  } access{{all, "er_access", configuration, impersonal, {}}};
  struct : TableFormat {
    size_t dataset = column("dataset", text), end_date_column = optional("end_date_column", text);
    size_t by_name = key({dataset});
  } datasets{{all, "er_datasets", configuration, impersonal, {}}};
  struct : TableFormat {
    size_t source_name = column("source_name", text), priority = optional("priority", count),
           position = column("position", count), enabled = column("enabled", flag),
           duplicate_free = column("duplicate_free", flag);
    size_t by_name = key({source_name});
  } sources{{all, "er_sources", configuration, impersonal, {}}};
  // `bound` lists the attributes that the feed fills.
  struct : TableFormat {
    size_t source_name = column("source_name", text), dataset = column("dataset", text),
           relation = column("relation", text), key_columns = column("key", text),
           parent_key = optional("parent_key", text), mapping = optional("mapping", text),
           bound = column("bound", texts), load = one_of("load", {"full", "delta"}),
           delete_mode = one_of("delete_mode", {"consensus", "direct", "ignore"}),
           deleted_when = optional("deleted_when", text), updated_column = optional("updated_column", text),
           sequence_column = optional("sequence_column", text),
           date_order = one_of("date_order", {"ymd", "dmy", "mdy"}),
           on_bad_value = one_of("on_bad_value", {"null", "reject"}), max_deleted = column("max_deleted", share),
           max_rejected = column("max_rejected", share);
    size_t by_name = key({source_name, dataset});
  } feeds{{all, "er_feeds", configuration, impersonal, {}}};
  struct : TableFormat {
    size_t ruleset = column("ruleset", text);
    size_t by_name = key({ruleset});
  } rulesets{{all, "er_rulesets", configuration, impersonal, {}}};
  MatchRules match_rules{{all, "er_match_rules", configuration, impersonal, {}}};
  struct : TableFormat {
    size_t ruleset = column("ruleset", text), dataset = column("dataset", text), rules = optional("rules", text),
           keep = one_of("keep", {"distinct", "all", "best"}, false), group_by = optional("group_by", text);
    size_t by_name = key({ruleset, dataset});
  } survivorship{{all, "er_survivorship", configuration, impersonal, {}}};
  struct : TableFormat {
    size_t source_name = column("source_name", text), dataset = column("dataset", text),
           attribute = column("attribute", text), max = column("max", amount), min = column("min", amount),
           decay_seconds = column("decay_seconds", amount), curve = one_of("curve", {"linear", "risl", "sirl"});
    size_t by_name = key({source_name, dataset, attribute});
  } trust{{all, "er_trust", configuration, impersonal, {}}};
  struct : TableFormat {
    size_t point = one_of("point", {"post_landing", "post_stage", "post_merge", "post_survive"}),
           routine = column("routine", text), position = column("position", count);
    size_t by_name = key({point, routine});
  } hooks{{all, "er_hooks", configuration, impersonal, {}}};
  struct : QualityRules {
    size_t by_name = key({rule});
  } quality_rules{{{all, "er_quality_rules", configuration, impersonal, {}}}};
  struct : TableFormat {
    size_t rule = column("rule", text), dataset = column("dataset", text), key_columns = column("columns", text),
           target_entity = column("target_entity", text), target_source = optional("target_source", text),
           on_error = one_of("on_error", {"row", "parent", "warn"});
    size_t by_name = key({rule});
  } references{{all, "er_references", configuration, impersonal, {}}};
  struct : TableFormat {
    size_t action = one_of("action", {"add", "delete", "merge", "merge_and_add", "split", "split_and_merge", "create",
                                      "rearrange"}),
           persist_guid = column("persist_guid", flag), manual_approval = column("manual_approval", flag),
           persist_manual_action = column("persist_manual_action", flag);
    size_t by_action = key({action});
  } guid_policy{{all,
                 "guid_policy",
                 configuration,
                 impersonal,
                 {.comment = "for each action, whether IDs persist and whether a steward must approve; UPDATE it"}}};

  // Logs

  struct : TableFormat {
    size_t config_version = column("config_version", number), changed_at = column("changed_at", time),
           changed_by = column("changed_by", text), routine = column("routine", text),
           arguments = column("arguments", json);
    size_t by_version = key({config_version});
  } configuration_log{{all,
                       "configuration_log",
                       log,
                       impersonal,
                       {.comment = "every change of configuration, with who made it and when"}}};
  struct : TableFormat {
    size_t batch_id = column("batch_id", number), kind = column("kind", text),
           status = one_of("status", {"finished", "failed", "running", "abandoned"}), as_of = optional("as_of", time),
           run_by = optional("run_by", text), on_behalf_of = optional("on_behalf_of", text),
           started_at = optional("started_at", time), finished_at = optional("finished_at", time),
           config_version = optional("config_version", number), parent_batch = column("parent_batch", number),
           changed = column("changed", flag), rows_read = optional("rows_read", number),
           rows_inserted = optional("rows_inserted", number), rows_updated = optional("rows_updated", number),
           rows_deleted = optional("rows_deleted", number), rows_rejected = optional("rows_rejected", number),
           golden_inserted = optional("golden_inserted", number), golden_updated = optional("golden_updated", number),
           golden_deleted = optional("golden_deleted", number), comment = optional("comment", text),
           error = optional("error", text);
    size_t by_id = key({batch_id});
  } batches{{all, "batches", log, by_own_rule, {.comment = "every run, rollback and steward's call"}}};
  struct : TableFormat {
    size_t batch_id = column("batch_id", number), step_no = column("step_no", number), step = column("step", text),
           source_name = optional("source_name", text), dataset = optional("dataset", text),
           elapsed = column("elapsed", interval), rows_read = column("rows_read", number),
           rows_inserted = column("rows_inserted", number), rows_updated = column("rows_updated", number),
           rows_deleted = column("rows_deleted", number), rows_rejected = column("rows_rejected", number),
           skipped = optional("skipped", text);
    size_t by_batch = key({batch_id, step_no});
  } batch_steps{{all,
                 "batch_steps",
                 log,
                 impersonal,
                 {.comment = "the time and counts of each step of a batch, or why it was skipped"}}};
  // A row holds many IDs that share a change. 0 stands for the records that wait for an ID.
  struct : TableFormat {
    size_t batch_id = column("batch_id", number), relation = column("relation", text),
           change = one_of("change", {"insert", "update", "delete"}), action = optional("action", text),
           successors = optional("successors", numbers), global_ids = column("global_ids", numbers);
    size_t by_batch = index({batch_id});
  } change_log{{all, "er_change_log", log, impersonal, {.has_wide_rows = true}}};
  // For each versioned table, the batch that first wrote to it or 0; for records, the highest number given so far.
  struct : TableFormat {
    size_t table_name = column("name", text), filled_in = column("filled_in", number),
           last_record_no = column("last_record_no", count);
    size_t by_name = key({table_name});
  } states{{all, "er_tables", log, impersonal, {}}};
  // Numbers each pair of an attribute and a rule for the lineage. The attribute is NULL once it is dropped.
  struct : TableFormat {
    size_t origin_no = column("origin_no", tiny), dataset = column("dataset", text),
           attribute = optional("attribute", text), rule = column("rule", text);
    size_t by_number = key({origin_no});
  } origins{{all, "er_origins", log, impersonal, {}}};
  // Salted hashes, by which an erased record is kept from coming back.
  struct : TableFormat {
    size_t key_hash = column("key_hash", hash);
    size_t by_hash = key({key_hash});
  } erased_keys{{all, "er_erased_keys", log, impersonal, {}}};
  // The IDs whose past rows an erasure took out.
  struct : TableFormat {
    size_t batch_id = column("batch_id", number), global_ids = column("global_ids", numbers);
    size_t by_batch = key({batch_id});
  } erasures{{all, "er_erasures", log, impersonal, {}}};
  // These two are empty unless a reapply is unfinished.
  struct : TableFormat {
    size_t stamp = column("stamp", text), publishes_all = column("publishes_all", flag);
  } reapply_plan{{all, "er_reapply_plan", log, impersonal, {}}};
  // For each commit, a row with its range of record numbers or global IDs, and a row for each of its steps. The counts
  // are rows read, inserted, updated, deleted and rejected, and microseconds.
  struct : TableFormat {
    size_t part = optional("part", text), first_item = optional("first_item", number),
           last_item = optional("last_item", number), step = optional("step", text),
           source_name = optional("source_name", text), dataset = optional("dataset", text),
           step_counts = optional("counts", numbers), changed = optional("changed", flag),
           to_match = optional("to_match", numbers), to_publish = optional("to_publish", numbers);
  } reapply_parts{{all, "er_reapply_parts", log, impersonal, {}}};

  // Caches

  struct : TableFormat {
    size_t source_name = column("source_name", c_text), dataset = column("dataset", c_text),
           position = column("position", bigint), stamp = column("stamp", text), entries = column("entries", chunk);
    size_t by_feed = key({source_name, dataset, position});
  } fingerprints{{all, "er_fingerprints", cache, by_own_rule, {.has_wide_rows = true}}};
  struct : TableFormat {
    size_t segment = column("segment", integer), chunk_no = column("chunk", count), content = column("content", chunk);
    size_t by_chunk = index({segment, chunk_no});
  } key_index{{all, "er_key_index", cache, impersonal, {.has_wide_rows = true}}};

  // What a batch must know of the ones before it

  // For each subject, such as "merge", the stamp of the configuration that the stored data reflects.
  struct : TableFormat {
    size_t subject = column("subject", c_text), stamp = column("stamp", text);
    size_t by_subject = key({subject});
  } applied{{all, "er_applied", bookkeeping, impersonal, {}}};
  // The work that steps called alone have left. `since` is the first batch whose IDs are not yet published.
  struct : TableFormat {
    size_t list = one_of("list", {"to_match", "to_publish", "ids_to_publish"}), items = column("items", numbers),
           since = column("since", number);
    size_t by_list = key({list});
  } backlog{{all, "er_backlog", bookkeeping, impersonal, {}}};
  // When a cluster's published rows will change without any new data: trust decays, and end dates pass.
  struct : TableFormat {
    size_t global_id = column("global_id", id), due_at = column("due_at", time);
    size_t by_id = key({global_id}), by_time = index({due_at});
  } due{{all, "er_due", bookkeeping, impersonal, {}}};
  struct : QualityRules {
    size_t by_phase = index({phase});
  } quality_rules_in_effect{{{all, "er_rules_in_effect", bookkeeping, impersonal, {}}}};
  MatchRules match_rules_in_effect{{all, "er_match_rules_in_effect", bookkeeping, impersonal, {}}};

  // Staging

  // `er_parent` is the source key of a child row's record. `er_raw` has names and texts in turn: the values as they
  // came, where the stored ones differ. `er_confidence` is the share of its trust that warnings have left it; NULL for
  // all.
  struct : TableFormat {
    size_t source_name = column("source_name", c_text), source_key = column("source_key", c_text),
           values = attributes(), record_no = column("er_no", record), record_state = column("er_state", state),
           parent = optional("er_parent", c_text), sequence = optional("er_sequence", numeric),
           updated = optional("er_updated", time), raw = optional("er_raw", texts),
           confidence = optional("er_confidence", share);
    size_t by_number = key({record_no}), by_key = index({source_name, source_key}),
           by_parent = child_index({source_name, parent});
  } records{{all, "er_records", original, by_own_rule, {.per_dataset = true}}};
  Problems rejects{{all, "er_rejects", original, by_listed_key, {}}};
  Problems violations{{all, "er_violations", derived, by_listed_key, {}}};

  // Matching

  struct : TableFormat {
    size_t key_hash = column("key_hash", hash), rule = column("rule", text), value = optional("value", text),
           holders = column("records", number);
    size_t by_hash = key({key_hash});
  } common_keys{{all, "er_common_keys", derived, by_own_rule, {}}};
  // What outside matchers gave in the last run, and what fuzzy rules found between clusters. The lower number is first.
  struct : TableFormat {
    size_t rule = column("rule", c_text), record_a = column("record_a", record), record_b = column("record_b", record),
           score = column("score", Type::score);
    size_t by_rule = key({rule, record_a, record_b}), by_a = index({record_a}), by_b = index({record_b});
  } pairs{{all, "er_pairs", derived, by_record, {}}};
  // `definition` is a stamp of what the rule compares, and `digest` one of the content.
  struct : TableFormat {
    size_t rule = column("rule", c_text), definition = column("definition", c_text), digest = column("digest", text),
           content = column("content", bytes);
    size_t by_rule = key({rule, definition});
  } models{{all, "er_models", derived, impersonal, {}}};
  struct : TableFormat {
    size_t rule = column("rule", c_text), line = column("line", count), item = column("item", text),
           value = optional("value", text), attribute = optional("attribute", text), level = optional("level", text),
           m = optional("m", real), u = optional("u", real), weight = optional("weight", real);
    size_t by_rule = key({rule, line});
  } model_lines{{all, "er_model_lines", derived, impersonal, {}}};

  // Identity

  // The ID is NULL while a record waits for a steward to give it one.
  struct : TableFormat {
    size_t source_name = column("source_name", c_text), source_key = column("source_key", c_text),
           global_id = numbered(optional("global_id", id));
    size_t by_key = key({source_name, source_key}), by_id = index({global_id});
  } xref{{all,
          "xref",
          published,
          by_own_rule,
          {.sequence = "er_global_ids",
           .has_history_by_number = true,
           .comment = "the global ID of every active record"}}};
  // The records that have left xref, each with its last ID, and whether that ID died as it left.
  struct : TableFormat {
    size_t record_no = column("record_no", record), global_id = column("global_id", id),
           reclaimable = column("reclaimable", flag);
    size_t by_record = key({record_no}), by_id = index({global_id});
  } former_members{{all, "er_former_members", original, by_record, {}}};
  struct : TableFormat {
    size_t request_id = numbered(column("request_id", number)),
           action = one_of("action", {"add", "merge", "merge_and_add", "split", "split_and_merge", "new"}),
           status = one_of("status", {"pending", "approved", "rejected", "superseded"}),
           raised_in = column("raised_in", number);
    size_t by_id = key({request_id});
  } requests{{all, "er_requests", original, by_own_rule, {.sequence = "er_request_ids"}}};
  // Each record of a request, with its old ID and the cluster proposed for it, counted from 1.
  struct : TableFormat {
    size_t request_id = column("request_id", number), record_no = column("record_no", record),
           old_id = optional("old_id", id), group_no = column("group_no", count);
    size_t by_request = index({request_id});
  } request_members{{all, "er_request_members", original, by_own_rule, {}}};
  struct : TableFormat {
    size_t record_no = column("record_no", record), request_id = column("request_id", number);
    size_t by_record = key({record_no});
  } pending_records{{all, "er_pending_records", original, by_record, {}}};
  struct : TableFormat {
    size_t review_id = numbered(column("review_id", number)), record_a = column("record_a", record),
           record_b = column("record_b", record), rule = column("rule", text), score = optional("score", Type::score),
           explanation = optional("explanation", text);
    size_t by_id = key({review_id}), by_a = index({record_a}), by_b = index({record_b});
  } reviews{{all, "er_reviews", derived, by_record, {.sequence = "er_review_ids"}}};
  struct : TableFormat {
    size_t decision_id = numbered(column("decision_id", number)), kind = column("kind", text),
           comment = optional("comment", text), decided_by = column("decided_by", text),
           decided_at = column("decided_at", time);
    size_t by_id = key({decision_id});
  } decisions{{all, "er_decisions", original, by_own_rule, {.sequence = "er_decision_ids"}}};
  // Members of one group are held together, and those on different sides apart. In a direct delete, the group of the
  // deleted records is -2, and that of the records that go with them is -1.
  struct : TableFormat {
    size_t decision_id = column("decision_id", number), record_no = column("record_no", record),
           group_no = column("group_no", integer), side = optional("side", count);
    size_t by_decision = index({decision_id}), by_record = index({record_no});
  } decision_members{{all, "er_decision_members", original, by_record, {}}};
  struct : TableFormat {
    size_t decision_id = column("decision_id", number), record_no = column("record_no", record),
           attribute = column("attribute", text), value = optional("value", text);
    size_t by_decision = key({decision_id}), by_record = index({record_no, attribute, decision_id});
  } overrides{{all, "er_overrides", original, by_record, {}}};

  // Publishing

  // Each reference adds a column after the attributes.
  struct : TableFormat {
    size_t global_id = column("global_id", id), values = attributes();
    size_t by_id = key({global_id});
  } golden{
      {all, "golden", published, by_membership, {.per_dataset = true, .comment = "one row for each live global ID"}}};
  // For each value that is not NULL: the number of its record or 0, and its row of er_origins.
  struct : TableFormat {
    size_t global_id = column("global_id", id), records = column("records", counts),
           origins = column("origins", tinies);
    size_t by_id = key({global_id});
  } lineage{{all, "er_lineage", derived, by_membership, {.per_dataset = true}}};
  struct : TableFormat {
    size_t global_id = column("global_id", id), rule = column("rule", text), message = column("message", text);
    size_t by_id = index({global_id});
  } warnings{{all, "er_warnings", derived, by_membership, {.per_dataset = true}}};

  // Views, which views.sql defines

  std::vector<std::string> views{"access",   "changes",     "common_keys", "decisions", "effective_guid_policy",
                                 "er_heirs", "match_model", "rejects",     "requests",  "reviews",
                                 "trust",    "violations"};
  std::vector<std::string> views_per_dataset{"lineage", "records"};
};

extern const Format tables;

}  // namespace er::catalog
