#!/usr/bin/env bash
# Usage: tests/abi/compare.sh OLD.abi NEW.abi
# Fails, saying why, unless NEW only adds to OLD: functions under a later symbol version, enum
# values, and fields at the end of the structs that may grow.
set -euo pipefail

trimmed=$(mktemp)
trap 'rm -f "$trimmed"' EXIT
awk -f "$(dirname "$0")/growing.awk" -f "$(dirname "$0")/trim.awk" "$1" "$2" >"$trimmed"
abidiff --no-default-suppression --no-added-syms "$1" "$trimmed"

awk -F "'" '
    !/<elf-symbol / { next }
    NR == FNR { released[$4]; known[$2]; next }
    $4 in released && !($2 in known) { print $2 " is new, but has the released version " $4; bad = 1 }
    END { exit bad }
' "$1" "$2"
