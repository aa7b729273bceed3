// Each job sets itself up, reports its rows, and throws if a result is wrong.
#pragma once

#include "bench/measure.h"

namespace er::test {

// Fills the landing tables with one day of the workload.
void land(Database& database, const std::string& day);

// Makes the entity `party` anew, with the first day loaded.
Cost load_hub(Database& database);

void hub_job(Database& database);
void rollback_job(Database& database);
void delta_job(Database& database);
void series_job(Database& database);
void steward_job(Database& database);
void crowd_job(Database& database);
void cancel_job(Database& database);

void survive_job(Database& database);
void aggregates_job(Database& database);
void components_job(Database& database);
void diff_job(Database& database);
void hard_deletes_job(Database& database);

void quality_job(Database& database);
void reapply_job(Database& database);
void consolidation_job(Database& database);
void fuzzy_job(Database& database);
void survey_job(Database& database);
void growth_job(Database& database);
void scale_job(Database& database);
void toolbox_scale_job(Database& database);

}  // namespace er::test
