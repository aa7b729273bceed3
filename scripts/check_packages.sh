#!/usr/bin/env bash
# Installs the last commit outside the checkout from a git clone, the PGXN archive and the Debian package, each into a
# throwaway server, and runs the demo and the README's example there. It needs debhelper and unzip.
set -euo pipefail
cd "$(dirname "$0")/.."
project=$PWD
scratch=$(mktemp -d /tmp/er_packages.XXXXXX)
trap 'rm -rf "$scratch"' EXIT

# check NAME FOLDER: the folder's own scripts install what it has built, or the package that INSTALL_DEB names.
check() (
  cd "$2"
  scripts/with_server.sh psql -Xq <examples/demo.sql >"$scratch/demo.out" 2>&1
  sed '1,/^\\! psql/d; /^SET client_min_messages/,$d' expected/demo.out | diff - "$scratch/demo.out"
  awk '/^```/ { inside = $0 == "```sql"; next } inside' README.md |
    scripts/with_server.sh psql -Xq -v ON_ERROR_STOP=1 >"$scratch/readme.out"
  grep -q 'Ana Maria Ribeiro' "$scratch/readme.out"
  echo "ok: $1"
)

version=$(sed -n "s/^default_version = '\(.*\)'/\1/p" er_extension.control)
[[ $(grep -c "\"version\": \"$version\"" META.json) == 2 && $(dpkg-parsechangelog -S Version) == "$version" ]] ||
  { echo "META.json and debian/changelog must have version $version." >&2 && exit 1; }

git clone -q "file://$project" "$scratch/clone"
make -s -j"$(nproc)" -C "$scratch/clone"
check "a clone" "$scratch/clone"

make -s dist
unzip -q "build/er_extension-$version.zip" -d "$scratch"
make -s -j"$(nproc)" -C "$scratch/er_extension-$version"
check "the PGXN archive" "$scratch/er_extension-$version"

make -s deb >build/deb.log 2>&1 || { tail -n 30 build/deb.log >&2 && exit 1; }
major=$("${PG_CONFIG:-pg_config}" --version | sed 's/[^0-9]*\([0-9]*\).*/\1/')
INSTALL_DEB=$(echo "$project/build/deb/postgresql-$major-er-extension_${version}_"*.deb) check "the Debian package" "$scratch/clone"
