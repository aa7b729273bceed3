#include "run/entity_order.h"

#include <set>

#include "run/session.h"

namespace er::run {
namespace {

std::set<std::string> targets_of(const std::string& entity) {
  Session session(entity, catalog::Access::runner, Locking::none());
  std::set<std::string> targets;
  for (const catalog::Reference& reference : session.entity().config().references)
    targets.insert(reference.target_entity);
  return targets;
}

void place(const std::string& entity, std::set<std::string>& waiting, std::vector<std::string>& ordered) {
  if (waiting.erase(entity) == 0) return;
  pg::call([] { check_stack_depth(); });
  for (const std::string& target : targets_of(entity)) place(target, waiting, ordered);
  ordered.push_back(entity);
}

}  // namespace

std::vector<std::string> referenced_first(std::vector<std::string> entities) {
  std::ranges::sort(entities);
  std::set<std::string> waiting(entities.begin(), entities.end());
  std::vector<std::string> ordered;
  for (const std::string& entity : entities) place(entity, waiting, ordered);
  return ordered;
}

}  // namespace er::run
