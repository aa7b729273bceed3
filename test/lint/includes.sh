#!/usr/bin/env bash
# Checks that includes under src/ run one way only.
set -euo pipefail
cd "$(dirname "$0")/../../src"

features="stage quality match identity survive"
declare -A may_use=(
  [base]=""
  [pg]="base"
  [catalog]="base pg"
  [store]="base pg catalog"
  [toolbox]="base pg $features"
  [run]="base pg catalog store $features"
  [steward]="base pg catalog store $features run"
  [history]="base pg catalog store $features run steward"
  [report]=""
  [updates]=""
)
for feature in $features; do may_use[$feature]="base pg catalog store"; done
may_use[stage]+=" quality"

status=0
complain() {
  echo "src/$1"
  status=1
}

for folder in */; do
  folder=${folder%/}
  if [[ ! -v may_use[$folder] ]]; then
    complain "$folder: give this folder its place in test/lint/includes.sh"
    continue
  fi
  while read -r line; do
    complain "$line: $folder may include only from: $folder ${may_use[$folder]}"
  done < <(grep -rn '^#include "' "$folder" | grep -vE "#include \"($folder|${may_use[$folder]// /|})/")
done

# Features compute. Only the callers of their steps have the writer.
while read -r line; do
  complain "$line: a feature hands its results to its caller, or to the store::Output that it is given"
done < <(read -ra folders <<<"$features" && grep -rnE 'store/writer\.h|TableWriter::open|\bexecute\(' "${folders[@]}")

# The server's other headers do not compile without this one, so it is the only way in.
while read -r line; do
  complain "$line: the server's headers come in through pg/server.h"
done < <(grep -rnE '^#include <(postgres|c)\.h>' -- * | grep -v '^pg/server.h:')

exit $status
