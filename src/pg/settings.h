#pragma once

#include <string>
#include <tuple>

#include "base/workspace.h"
#include "pg/server.h"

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
class LocalSettings : boost::noncopyable {
 public:
  LocalSettings();
  LocalSettings(const char* name, const std::string& value) : LocalSettings() { set(name, value); }
  ~LocalSettings();

  void set(const char* name, const std::string& value);

  // Fixes all that changes how a value is read from text or written as text.
  void pin_formats();

 private:
  int level_;
};

// While it lives, values are written and times reckoned as under LocalSettings::pin_formats. That takes microseconds,
// too long for each group of an aggregate, so this swaps the server's variables and leaves its settings alone.
class FixedFormats : boost::noncopyable {
 public:
  FixedFormats();
  ~FixedFormats();

 private:
  std::tuple<int, int, int, int, pg_tz*> saved_;
};

}  // namespace er::pg
