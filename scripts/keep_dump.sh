#!/usr/bin/env bash
# Dumps entities that use every feature into test/fixtures/kept/format_N.sql, which test/tap/dump.pl restores.
#   scripts/with_server.sh scripts/keep_dump.sh
# Use the oldest PostgreSQL that is supported. Once a format is released, its dump is never made again.
set -euo pipefail
cd "$(dirname "$0")/.."

psql -Xq -v ON_ERROR_STOP=1 -v people=40 -c 'SET client_min_messages = warning' -c 'CREATE EXTENSION er_extension' \
  -f test/fixtures/digests.sql -f test/fixtures/sources.sql -f test/fixtures/entities.sql -f test/fixtures/history.sql \
  -c 'CREATE ROLE sam' -c "CALL er.grant_access('party', 'sam', 'steward')"
mkdir -p test/fixtures/kept
# Without comments, and the lines that only recent versions of psql know.
pg_dump --no-owner | grep -vE '^(--|\\(un)?restrict )' | cat -s \
  >"test/fixtures/kept/format_$(psql -XAtc 'SELECT format_version FROM party.er_entity').sql"
