#!/usr/bin/env bash
# Runs TAP tests (by default test/tap/*.pl), which start servers of their own from the installation on the PATH.
#   scripts/with_server.sh scripts/run_tap.sh [test/tap/NAME.pl...]
# They run in a copy of test/, examples/, docs/ and README.md, which any user can read. Logs go to build/tap/.
# The upgrade test starts from the installation whose pg_config UPGRADE_FROM names; by default, from this one.
set -euo pipefail
cd "$(dirname "$0")/.."

(($# > 0)) || set -- test/tap/*.pl
tools=$(dirname "$("${PG_CONFIG:-pg_config}" --pgxs)")/../test
modules=$tools/perl
[[ -d $modules ]] || modules=$(printf '%s\n' /usr/lib/postgresql/*/lib/pgxs/src/test/perl | sort -V | tail -n 1)

copy=$(mktemp -d /tmp/er_tap.XXXXXX)
clean_up() {
  rm -rf build/tap
  [[ ! -d $copy/tmp_check/log ]] || cp -r "$copy/tmp_check/log" build/tap
  rm -rf "$copy"
}
trap clean_up EXIT
for path in test examples docs README.md; do [[ ! -e $path ]] || cp -r "$path" "$copy"; done
mkdir "$copy/tmp_check"
if [[ -n ${UPGRADE_FROM:-} ]]; then
  OLD_BINDIR=$(scripts/install_copy.sh "$UPGRADE_FROM" "$copy/old")
  export OLD_BINDIR
fi
((EUID != 0)) || chown -hR nobody:nogroup "$copy"

unset PGHOST PGPORT PGUSER PGDATABASE
export PG_REGRESS=$tools/regress/pg_regress TESTDIR=$copy TESTDATADIR=$copy/tmp_check TESTLOGDIR=$copy/tmp_check/log
scripts/unprivileged.sh "$copy" prove --verbose -I "$modules" -I test/tap "$@"
