#!/usr/bin/env bash
# Installs those of the Debian packages given that are missing. Does nothing where there is no apt.
set -euo pipefail
command -v apt-get > /dev/null || exit 0

missing=()
for package in "$@"; do
  dpkg-query -W -f '${Status}\n' "$package" 2> /dev/null | grep -q 'ok installed' || missing+=("$package")
done
[ ${#missing[@]} != 0 ] || exit 0

as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)
echo "Installing ${missing[*]}"
if ! { "${as_root[@]}" apt-get update -qq &&
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" > /dev/null; }; then
  echo "Have someone with root run: apt-get install ${missing[*]}" >&2
  exit 1
fi
