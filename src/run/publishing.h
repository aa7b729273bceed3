#pragma once

#include <memory>
#include <string>

#include "quality/references.h"
#include "quality/rules.h"
#include "store/scope.h"

namespace er::run {

// Publishes the entities in a batch's work, with the golden phase of the quality rules and the IDs of references.
class Publishing {
 public:
  // The stamp is of the configuration that the published rows depend on; the subject is its place in er_applied.
  static constexpr const char* subject = "survive";
  static std::string stamp(const store::Entity& entity, const quality::Rules& rules);

  Publishing(store::Batch& batch, quality::Rules rules) : batch_(batch), rules_(std::move(rules)), references_(batch) {}

  // Adds to the work the records whose references have got another ID since the last such call.
  void follow_references(store::Applied& applied, bool publishes_everything);

  // `scope` is the merge's, if there was one.
  void publish(std::unique_ptr<store::Scope> scope, bool everything);

 private:
  void follow_replaced_keys();

  store::Batch& batch_;
  quality::Rules rules_;
  quality::References references_;
};

}  // namespace er::run
