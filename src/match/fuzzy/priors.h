// What is believed before any data is seen. With little data these decide, and with more they fade.
#pragma once

#include "match/fuzzy/compare/field.h"

namespace er::fuzzy {

struct Prior {
  PerLevel<double> m;  // how often each level occurs between true duplicates
  PerLevel<double> u;  // and between any two records
  double shared;       // how often non-duplicates that share one thing, such as a home, share this too
};

// In the order of Kind. A level that a kind does not use has 0.
inline constexpr std::array<Prior, kind_names.size()> priors{{
    // clang-format off
    // exact typo  digit swap  close code  part  simil dist  faint different
    {{{.760, .080, .002, .015, .030, 0,    .040, .025, .015, .008, .025}},
     {{3e-3, 1e-3, 2e-4, 2e-4, 1e-3, 0,    2e-3, 3e-3, .015, .050, .925}}, 0.15},  // name
    {{{.880, .060, 0,    0,    .015, 0,    .005, .010, .005, 0,    .025}},
     {{2e-4, 2e-3, 0,    0,    5e-3, 0,    1e-4, .020, .010, 0,    .963}}, 0.01},  // date
    {{{.740, .060, .010, 0,    .025, 0,    .040, .015, .010, 0,    .100}},
     {{1e-5, 1e-5, 2e-4, 0,    2e-4, 0,    3e-4, 3e-3, .010, 0,    .986}}, 0.05},  // email
    {{{.780, .050, 0,    0,    .015, 0,    .030, 0,    .015, 0,    .110}},
     {{5e-5, 5e-4, 0,    0,    3e-3, 0,    2e-5, 0,    .020, 0,    .976}}, 0.30},  // phone
    {{{.840, .060, 0,    0,    .015, 0,    .015, 0,    .010, 0,    .060}},
     {{2e-4, 2e-3, 0,    0,    5e-3, 0,    1e-4, 0,    .020, 0,    .973}}, 0.15},  // code
    {{{.540, .080, .015, .005, .090, .020, .090, .050, .025, .015, .070}},
     {{1e-3, 2e-4, 1e-3, 1e-4, 5e-4, 1e-5, 2e-3, 4e-3, .015, .060, .916}}, 0.30},  // text
    {{{.750, 0,    .020, 0,    .070, 0,    0,    .050, .040, 0,    .070}},
     {{.020, 0,    .020, 0,    .020, 0,    0,    .040, .100, 0,    .800}}, 0.20},  // number
    {{{.900, 0,    0,    0,    0,    0,    0,    0,    0,    0,    .100}},
     {{.050, 0,    0,    0,    0,    0,    0,    0,    0,    0,    .950}}, 0.50},  // exact
    // clang-format on
}};

inline const Prior& prior_of(Kind kind) { return priors[static_cast<size_t>(kind)]; }

// `shared` for the field that is all of a record's name.
inline constexpr double shared_whole_name = 0.03;

// How often two closely tied fields change together. Starting low would take those who moved house for strangers, and
// so never learn that anyone moves.
inline constexpr double prior_joint_change = 0.8;

// The priors weigh as much as this many records, each with one duplicate, and for `m` as this many matching pairs.
inline constexpr double prior_records = 100;
inline constexpr double prior_matches = 30;

}  // namespace er::fuzzy
