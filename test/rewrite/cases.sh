#!/usr/bin/env bash
# usage: cases.sh FILE FOLDER
# Splits FILE into FOLDER, and runs each part as one case. A part is a shader, with comments:
#   REWRITE: the arguments of rewrite-driver, whose output the CHECK lines must match.
#   WITHOUT: arguments that leave the rewrite out, whose output they must not match. By default
#            nothing is rewritten.
set -euo pipefail

rm -rf "$2"
split-file --leading-lines "$1" "$2"
status=0
for part in "$2"/*; do
  read -ra with < <(sed -n 's/.*REWRITE: //p' "$part")
  read -ra without < <(sed -n 's/.*WITHOUT: //p' "$part") || without=(none "${with[@]:1}")
  if ! rewrite-driver "$part" "${with[@]}" >"$part.with" ||
    ! rewrite-driver "$part" "${without[@]}" >"$part.without" ||
    ! FileCheck "$part" --input-file "$part.with"; then
    echo "FAILED: $part"
    status=1
  elif FileCheck "$part" --input-file "$part.without" 2>/dev/null; then
    echo "FAILED: $part also matches without the rewrite"
    status=1
  fi
done
exit $status
