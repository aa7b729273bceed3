// The settings with a dot in their names, which belong to extensions and applications. A rule may read any of them.
#pragma once

#include <map>
#include <string>

#include "pg/settings.h"

namespace er::pg {

using SettingValues = std::map<std::string, std::string>;

// Gives each one that any role may set the value that it has for the whole database: that of ALTER DATABASE, of the
// server's configuration, or else its default. What a role, a client or a session has set then makes no difference.
void pin_extension_settings(LocalSettings& undoes_them);

// The values for the whole database, as the last such call found them.
const SettingValues& pinned_database_settings();

}  // namespace er::pg
