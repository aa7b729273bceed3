#!/usr/bin/env bash
# Runs a command against a private, throwaway PostgreSQL that has the built extension installed.
#   scripts/with_server.sh [-c postgresql.conf] COMMAND...
# The server is a relocated copy of PG_CONFIG's installation and listens on a Unix socket only, so this needs no
# root and touches no cluster. The command gets PGHOST, PGUSER and PGDATABASE, and the copy's programs on its PATH.
set -euo pipefail

project=$(cd "$(dirname "$0")/.." && pwd)
pg_config=$(command -v "${PG_CONFIG:-pg_config}")
settings=$project/test/postgresql.conf
if [[ ${1:-} == -c ]]; then
  settings=$2
  shift 2
fi

scratch=$(mktemp -d /tmp/er_extension.XXXXXX)

as_server_user() { "$project/scripts/unprivileged.sh" "$scratch" "$@"; }

clean_up() {
  [[ ! -f $scratch/data/postmaster.pid ]] || as_server_user "$bin/pg_ctl" stop -s -D "$scratch/data" -m immediate || true
  [[ ! -f $scratch/server.log ]] || install -D -m 644 "$scratch/server.log" "$project/build/server.log"
  rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

bin=$("$project/scripts/install_copy.sh" "$pg_config" "$scratch/prefix")
((EUID != 0)) || chown -hR nobody:nogroup "$scratch"

unset "${!PG@}"
export PG_CONFIG=$pg_config PATH=$bin:$PATH PGHOST=$scratch PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
as_server_user initdb -D "$scratch/data" -U postgres -A trust -E UTF8 --locale=C.UTF-8 --no-sync >/dev/null
{
  cat "$settings"
  echo "listen_addresses = ''"
  echo "unix_socket_directories = '$scratch'"
} >>"$scratch/data/postgresql.conf"
as_server_user pg_ctl start -s -w -D "$scratch/data" -l "$scratch/server.log"

"$@"
