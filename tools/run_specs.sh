#!/bin/bash
# Usage: LUA=lua5.4 JOBS=2 tools/run_specs.sh FILE_OR_FOLDER... [BUSTED_OPTION...]
# Runs each spec file in a process of its own, JOBS at a time, and ends with the totals.
set -euo pipefail

paths=()
while [[ $# -gt 0 && $1 != -* ]]; do
  paths+=("$1")
  shift
done
found=$(find "${paths[@]}" -name '*_spec.lua' | sort)
busted=$(command -v busted) || { echo "busted is missing: run make setup" >&2 && exit 1; }
logs=$(mktemp -d)
trap 'rm -r "$logs"' EXIT

run_file() {
  local file=$1 log=$logs/${1//\//-} start=$SECONDS status=0 word=ok
  shift
  "$LUA" "$busted" --output=spec/support/report.lua "$@" "$file" >"$log" 2>&1 </dev/null || status=$?
  # A crash, or a sanitizer's report at exit, is a failure that the counts do not show.
  if ! grep -aq '^counts ' "$log" || { ((status != 0)) && grep -aq '^counts [0-9]* 0 ' "$log"; }; then
    printf '\nFAILED %s: it ended with status %d\ncounts 0 1 0\n' "$file" "$status" >>"$log"
  fi
  if grep -aq '^counts [0-9]* [1-9]' "$log"; then word=FAILED; fi
  printf '%-6s %4d s  %s\n' "$word" $((SECONDS - start)) "$file"
}

for file in $found; do
  while (($(jobs -rp | wc -l) >= JOBS)); do wait -n || true; done
  run_file "$file" "$@" &
done
wait

awk '{ sub(/\r$/, "") } /^counts / { passed += $2; failed += $3; skipped += $4; next }
  NF { print }
  END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped; exit failed || !(passed + skipped) }' "$logs"/*
