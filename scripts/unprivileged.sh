#!/usr/bin/env bash
# Runs a command in a folder, and as nobody if the caller is root, since PostgreSQL refuses to run as root.
#   scripts/unprivileged.sh FOLDER COMMAND...
set -euo pipefail

cd "$1"
shift
((EUID == 0)) || exec "$@"
HOME=$PWD exec setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"
