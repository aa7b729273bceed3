#include "pg/settings.h"

#include <array>
#include <climits>
#include <thread>
#include <utility>

#include "pg/guard.h"
#include "pg/spill_file.h"

extern "C" {
#include <utils/bytea.h>
#include <utils/float.h>
#include <utils/guc.h>
}

namespace er::pg {
namespace {

constexpr int default_work_mem_kb = 512 * 1024;
constexpr int least_work_mem_kb = 64;
constexpr int default_batch_size = 1024;
constexpr int most_default_threads = 4;

int work_mem_kb = default_work_mem_kb;
int threads = 0;
int path = 0;
int batch_size = default_batch_size;

auto formats() { return std::tie(DateStyle, IntervalStyle, extra_float_digits, bytea_output, session_timezone); }

}  // namespace

void define_settings() {
  DefineCustomIntVariable("er.work_mem", "Memory for one call's rows; beyond it work spills to disk.", nullptr,
                          &work_mem_kb, default_work_mem_kb, least_work_mem_kb, MAX_KILOBYTES, PGC_USERSET, GUC_UNIT_KB,
                          nullptr, nullptr, nullptr);
  DefineCustomIntVariable("er.threads", "Threads for one call's computing.", "0 means one for each core, up to 4.",
                          &threads, 0, 0, 64, PGC_USERSET, 0, nullptr, nullptr, nullptr);
  DefineCustomIntVariable("er.batch_size", "Rows handed on at a time.", nullptr, &batch_size, default_batch_size, 1,
                          1'000'000, PGC_USERSET, 0, nullptr, nullptr, nullptr);
  static constexpr std::array<config_enum_entry, 4> paths{
      {{"none", 0, false}, {"gathered", 1, false}, {"whole", 2, false}, {}}};
  DefineCustomEnumVariable("er.force_path", "For developers: gather the records around a change, or read them all.",
                           nullptr, &path, 0, paths.data(), PGC_USERSET, GUC_NO_SHOW_ALL | GUC_NOT_IN_SAMPLE, nullptr,
                           nullptr, nullptr);
  MarkGUCPrefixReserved("er");
}

ForcedPath forced_path() { return static_cast<ForcedPath>(path); }

Workspace make_workspace() {
  static const size_t cores = std::clamp<size_t>(std::thread::hardware_concurrency(), 1, most_default_threads);
  return {.memory_limit = static_cast<size_t>(work_mem_kb) * 1024,
          .threads = threads > 0 ? static_cast<size_t>(threads) : cores,
          .block_rows = static_cast<size_t>(batch_size),
          .open_spill_file = open_spill_file};
}

int kilobytes_for_rows() { return std::clamp(work_mem_kb / 4, least_work_mem_kb, work_mem); }

LocalSettings::LocalSettings() : level_(NewGUCNestLevel()) {}

LocalSettings::~LocalSettings() {
  release([this] { AtEOXact_GUC(false, level_); });
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is this object that undoes the change
void LocalSettings::set(const char* name, const std::string& value) {
  call([&] {
    if (value == GetConfigOption(name, false, false)) return;
    set_config_option(name, value.c_str(), PGC_SUSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
  });
}

void LocalSettings::pin_formats() {
  static constexpr std::pair<const char*, const char*> formats[] = {
      {"DateStyle", "ISO, YMD"},
      {"IntervalStyle", "postgres"},
      {"TimeZone", "UTC"},
      {"timezone_abbreviations", "Default"},
      {"extra_float_digits", "1"},
      {"bytea_output", "hex"},
      {"lc_monetary", "C"},
      {"lc_numeric", "C"},
      {"lc_time", "C"},
      {"array_nulls", "on"},
      {"xmloption", "content"},
      {"quote_all_identifiers", "off"},
      {"standard_conforming_strings", "on"},
      {"transform_null_equals", "off"},
      {"xmlbinary", "base64"},
      {"backslash_quote", "safe_encoding"},
  };
  for (const auto& [name, value] : formats) set(name, value);
}

FixedFormats::FixedFormats() : saved_(formats()) {
  static pg_tz* const utc = call([] { return pg_tzset("GMT"); });  // the one zone that needs no file
  formats() = std::tuple(USE_ISO_DATES, INTSTYLE_POSTGRES, 1, BYTEA_OUTPUT_HEX, utc);
}

FixedFormats::~FixedFormats() { formats() = saved_; }

}  // namespace er::pg
