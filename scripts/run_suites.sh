#!/usr/bin/env bash
# Runs test suites against the server that scripts/with_server.sh started, and counts their results.
#   scripts/run_suites.sh BUILD_FOLDER SUITE...
set -uo pipefail
cd "$(dirname "$0")/.." || exit

build=$1
shift

suite_unit() { RC_PARAMS=${RC_PARAMS:-seed=1} "$build/unit_tests"; }
suite_model() { build/model_test; }
suite_regress() { make -s installcheck ISOLATION= || show regression.diffs; }
suite_gathered() { PGOPTIONS="-c er.force_path=gathered" suite_regress; }
suite_whole() { PGOPTIONS="-c er.force_path=whole" suite_regress; }
suite_isolation() { make -s installcheck REGRESS= || show output_iso/regression.diffs; }
suite_tap() { scripts/run_tap.sh; }

show() {
  [[ ! -f $1 ]] || head -n 300 "$1" | sed 's/^/  | /'
  return 1
}

# One test's result, as GoogleTest, pg_regress before version 16, and TAP print it.
pass='^\[       OK \]|\.\.\. ok |^ok [0-9]+( [^#]*)?$'
fail='^\[  FAILED  \].* ms\)$|\.\.\. FAILED|^not ok '

passed=0
failed=0
for suite in "$@"; do
  echo "== $suite"
  "suite_$suite" 2>&1 | tee "build/$suite.log" | grep --line-buffered -v '^\[ RUN      \]'
  status=${PIPESTATUS[0]}
  passed=$((passed + $(grep -acE "$pass" "build/$suite.log")))
  failures=$(grep -acE "$fail" "build/$suite.log")
  failed=$((failed + (status != 0 && failures == 0 ? 1 : failures))) # a crash reports no result
done

echo "$passed passed, $failed failed"
((failed == 0))
