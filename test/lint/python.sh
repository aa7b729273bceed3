#!/usr/bin/env bash
# Lints and type-checks Python files. Debian has no package of ruff, so that comes from conda-forge.
set -euo pipefail

mypy --strict --ignore-missing-imports --no-error-summary --cache-dir build/mypy "$@"

PATH=$PATH:$PWD/build/ruff/bin
if ! command -v ruff >/dev/null && command -v micromamba >/dev/null; then
  echo "Installing from conda-forge, in build/ruff: ruff"
  micromamba create --quiet --yes --prefix "$PWD/build/ruff" --channel conda-forge ruff >/dev/null
fi
if ! command -v ruff >/dev/null; then
  echo "Skipping ruff: neither it nor micromamba is installed."
  exit
fi
ruff check --quiet --no-cache --line-length 120 --select E,F,W,I,B,UP "$@"
ruff format --quiet --no-cache --line-length 120 --diff "$@"
