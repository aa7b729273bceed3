// The other two ways through staging, beside the step of a run.
#pragma once

#include "quality/rules.h"
#include "stage/converter.h"
#include "store/bookkeeping.h"

namespace er::run {

// For records that have been through these rules one by one: decides what depends on other rows. No source is read.
void consolidate_stored_rows(store::Batch& batch, store::Applied& applied, const quality::Rules& rules);

// Visits the rows of one source as a load would see them, even if it is disabled, and writes nothing.
using PreparedRowVisitor = FunctionRef<void(const store::Dataset&, const stage::Arrival&, const stage::Converter&)>;
void prepare_source(store::Batch& batch, const std::string& source, bool validates, PreparedRowVisitor visit);

}  // namespace er::run
