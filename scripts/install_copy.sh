#!/usr/bin/env bash
# Copies a PostgreSQL installation under a prefix, installs the extension into the copy, and prints its bin folder.
#   scripts/install_copy.sh PG_CONFIG PREFIX
# The extension comes from this tree, or from the Debian package that INSTALL_DEB names.
set -euo pipefail

pg_config=$1
prefix=$2
bin=$prefix$("$pg_config" --bindir)

# The server finds its folders from where its program really is, so the programs are copies and the rest links.
mkdir -p "$bin"
cp "$("$pg_config" --bindir)"/{postgres,initdb,psql,vacuumdb,pg_*} "$bin"
for folder in "$("$pg_config" --pkglibdir)" "$("$pg_config" --sharedir)"; do
  mkdir -p "$prefix$folder"
  cp -rsn "$folder/." "$prefix$folder"
  # conda's builds do not: their paths are written into the program, with padding so that they can be rewritten.
  FOLDER=$folder PREFIX=$prefix perl -0777 -pi -e \
    'my $room = "\0" x length $ENV{PREFIX}; s/\0(\Q$ENV{FOLDER}\E\0)$room/\0$ENV{PREFIX}$1/g' "$bin/postgres"
done
find "$prefix" -name 'er_extension*' -delete
if [[ -n ${INSTALL_DEB:-} ]]; then
  dpkg-deb --extract "$INSTALL_DEB" "$prefix"
else
  make -s -C "$(dirname "$0")/.." install DESTDIR="$prefix" PG_CONFIG="$pg_config" >/dev/null
fi
echo "$bin"
