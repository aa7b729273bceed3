#pragma once

#include <optional>
#include <string>

#include "run/batch.h"

namespace er::run {

bool has_hooks(const catalog::Entity& entity, std::string_view point);

// In the order of adding.
void call_hooks(Batch& batch, const std::string& point, const std::optional<std::string>& source = {},
                const std::optional<std::string>& relation = {});

// The routine that a name means under the current search path, with its schema. Fails unless it can be a hook.
std::string hook_name(const std::string& name);

}  // namespace er::run
