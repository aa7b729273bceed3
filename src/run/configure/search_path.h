// An entity has one search path for all of its users' SQL: the schemas of each call that gave some, in that order.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/entity.h"

namespace er::run {

// The search path of a call that changes configuration. Make it before becoming the owner.
class CallersPath {
 public:
  explicit CallersPath(const pg::Parameters& arguments);

  void add_to(catalog::Entity& entity);

  // After the call has stored what it was given. Fails unless, under the entity's path, that means what it means to the
  // caller, and all other expressions mean what they did before.
  void refuse_changed_meanings(const catalog::Entity& entity) const;

 private:
  std::vector<std::string> schemas_;
  std::vector<std::string> given_texts_;
  std::optional<std::vector<std::string>> earlier_schemas_;  // the entity's, once it has been added to
};

}  // namespace er::run
