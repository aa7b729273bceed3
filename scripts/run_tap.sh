#!/usr/bin/env bash
# Runs TAP tests (by default test/tap/*.pl), which start servers of their own from the installation on the PATH.
#   scripts/with_server.sh scripts/run_tap.sh [test/tap/NAME.pl...]
# They run in a copy of test/, examples/, docs/ and README.md, which any user can read. Logs go to build/tap/.
# The upgrade test starts from the installation whose pg_config UPGRADE_FROM names; by default, from this one.
# The update test starts from the last release, which is built under build/ if the git history has it.
set -euo pipefail
cd "$(dirname "$0")/.."

released_commit=cd910f75212f7c6a0d13b04d626886cf0dd57b69
released=build/release_0.1.0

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
if [[ $* == *update.pl* ]] && git cat-file -e $released_commit 2>/dev/null; then
  [[ -d $released ]] || git archive --prefix=$released/ $released_commit | tar -x
  make -s -C $released EXTRA_CXXFLAGS='-O0 -g0'
  RELEASED_BINDIR=$($released/scripts/install_copy.sh "${PG_CONFIG:-pg_config}" "$copy/installation")
  export RELEASED_BINDIR
  mkdir -p "$copy/released/test"
  cp -r $released/test/fixtures "$copy/released/test"
  make -s install DESTDIR="$copy/new_files" >/dev/null
fi
((EUID != 0)) || chown -hR nobody:nogroup "$copy"

unset PGHOST PGPORT PGUSER PGDATABASE
export PG_REGRESS=$tools/regress/pg_regress TESTDIR=$copy TESTDATADIR=$copy/tmp_check TESTLOGDIR=$copy/tmp_check/log
scripts/unprivileged.sh "$copy" prove --verbose -I "$modules" -I test/tap "$@"
