#pragma once

#include <memory>
#include <string>
#include <vector>

#include "quality/references.h"
#include "quality/rules.h"
#include "run/batch.h"
#include "store/scope.h"

namespace er::run {

// The changes of published rows, for each dataset in turn. It is empty if there was nothing to do.
using Published = std::vector<store::Counts>;

// Publishes clusters, with the golden phase of the quality rules and the IDs of references.
class Publishing {
 public:
  // The stamp is of the configuration that the published rows depend on; the subject is its place in er_applied.
  static constexpr const char* subject = "survive";
  static std::string stamp(const catalog::Configuration& config, const quality::Rules& rules);

  Publishing(const store::View& view, quality::Rules rules)
      : view_(view), rules_(std::move(rules)), references_(view) {}

  // The records whose references have got another ID since the last such call.
  std::vector<store::RecordNo> follow_references(store::Applied& applied, store::Output& output,
                                                 bool publishes_everything);

  // Publishes these clusters, and those of these records. `scope` is the merge's, if there was one.
  Published publish(store::Output& output, std::unique_ptr<store::Scope> scope, std::vector<GlobalId> ids,
                    std::vector<store::RecordNo> records, bool everything);

 private:
  std::vector<store::RecordNo> records_with_replaced_keys() const;

  const store::View& view_;
  quality::Rules rules_;
  quality::References references_;
};

// Times the publishing, and adds its steps to the batch's log.
void log_publishing(Batch& batch, FunctionRef<Published()> publish);

}  // namespace er::run
