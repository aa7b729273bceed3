#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that a make target needs and this machine lacks.
#   scripts/install_packages.sh test|lint|demo|bench|deb
set -euo pipefail

target=$1
pg_config=${PG_CONFIG:-pg_config}
missing=()

# need PACKAGE TEST...: a need is met by whatever passes the test, wherever it came from.
need() {
  local package=$1
  shift
  "$@" &>/dev/null || missing+=("$package")
}
program() { command -v "$1"; }
header() { echo "#if !__has_include(<$1>)"$'\n#error\n#endif' | g++ -E -x c++ -isystem /usr/include/postgresql -; }
server_has() { [[ -e $("$pg_config" "$1")/$2 ]]; }

# In package names, NN stands for the server's major version.
find_missing() {
  need g++ program g++
  need libicu-dev header unicode/uchar.h
  need libxxhash-dev header xxhash.h
  need tao-pegtl-dev header tao/pegtl.hpp
  need boost header boost/unordered/unordered_flat_map.hpp
  [[ $target == demo || $target == deb ]] || need libpq-dev header libpq-fe.h
  if [[ $target == test || $target == lint ]]; then
    need libgtest-dev header gtest/gtest.h
    need libgmock-dev header gmock/gmock.h
    need librapidcheck-dev header rapidcheck.h
  fi
  [[ $target != test ]] || need libipc-run-perl perl -MIPC::Run -e 1
  if [[ $target == lint ]]; then
    for tool in clang-format clang-tidy shellcheck mypy; do need $tool program $tool; done
    need libperl-critic-perl program perlcritic
  fi
  if [[ $target == deb ]]; then
    need git program git
    need build-essential dpkg -s build-essential
    need debhelper program dh
    need postgresql-common program pg_buildext
  fi

  # Packages add nothing to a server that came from elsewhere.
  [[ $pg_config == pg_config || $pg_config == /usr/lib/postgresql/* ]] || return 0
  [[ $("$pg_config" --bindir 2>/dev/null || echo /usr/lib/postgresql/) == /usr/lib/postgresql/* ]] || return 0
  need postgresql-NN server_has --bindir postgres
  need postgresql-server-dev-NN server_has --includedir-server postgres.h
  case $target in
    test) need postgresql-NN-cron server_has --sharedir extension/pg_cron.control ;;
    lint) need postgresql-NN-plpgsql-check server_has --sharedir extension/plpgsql_check.control ;;
    bench) need postgresql-NN-pgrouting server_has --sharedir extension/pgrouting.control ;;
  esac
}

fail() {
  echo "$1" >&2
  exit 1
}

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

server_version() {
  if [[ $pg_config =~ ^/usr/lib/postgresql/([0-9]+)/ || $("$pg_config" --bindir 2>/dev/null) =~ /([0-9]+)/bin$ ]]; then
    echo "${BASH_REMATCH[1]}"
  else
    apt-cache depends postgresql | sed -n 's/.*Depends: postgresql-\([0-9]*\)$/\1/p'
  fi
}

# The oldest that has unordered_flat_map, which came with 1.81.
boost_package() {
  apt-cache pkgnames libboost1. | grep -xE 'libboost1\.(8[1-9]|9[0-9]|[0-9]{3})-dev' | sort -V | sed -n 1p
}

find_missing
((${#missing[@]} > 0)) || exit 0
program apt-get >/dev/null || fail "Install what these Debian packages hold, and try again: ${missing[*]}"

echo "Some packages are missing. Reading the package lists to find their names."
as_root apt-get update -qq
if [[ ${missing[*]} == *NN* ]]; then
  version=$(server_version)
  ((version >= 15)) || fail "PostgreSQL 15 or later is needed, not $version: install one, and set PG_CONFIG."
  missing=("${missing[@]/NN/$version}")
fi
if [[ ${missing[*]} == *boost* ]]; then
  boost=$(boost_package) || fail "Boost 1.81 or later is needed, and this release has no package of it."
  missing=("${missing[@]/boost/$boost}")
fi
echo "Installing: ${missing[*]}"

# The server's package would otherwise create a cluster and start it.
no_cluster=/etc/postgresql-common/createcluster.d/er_extension.conf
trap 'as_root rm -f $no_cluster' EXIT
as_root mkdir -p "$(dirname $no_cluster)"
echo 'create_main_cluster = false' | as_root tee $no_cluster >/dev/null
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
