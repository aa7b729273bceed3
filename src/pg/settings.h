#pragma once

#include <string>

#include "base/workspace.h"

namespace er::pg {

void define_settings();

// The developers' setting er.force_path: whether a batch gathers the records around a change, or reads them all.
enum class ForcedPath { none, gathered, whole };
ForcedPath forced_path();

// A workspace by those settings, spilling to the server's temporary files.
Workspace make_workspace();

// What a store of rows that is the server's own may take: work_mem, but at most a quarter of er.work_mem.
int kilobytes_for_rows();

// Changes of settings that last as long as this object.
class LocalSettings {
 public:
  LocalSettings();
  LocalSettings(const LocalSettings&) = delete;
  LocalSettings& operator=(const LocalSettings&) = delete;
  ~LocalSettings();

  void set(const char* name, const std::string& value);

  // Fixes all that changes how a value is read from text or written as text.
  void pin_formats();

 private:
  int level_;
};

}  // namespace er::pg
