#!/bin/bash
# Usage, by `make test-windows`: INTERPRETERS="lua5.4 luajit" check.sh SPEC...
# Runs the specs and the demo with each Windows bundle, under Wine.
set -uo pipefail

status=0
export WINEPREFIX=$PWD/build/cross/wine
mkdir -p "$WINEPREFIX"
wineserver --persistent # or it would start and stop with each process
trap 'wineserver --kill' EXIT
WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=" wineboot --init >/dev/null 2>&1

for INTERPRETER in $INTERPRETERS; do
  export INTERPRETER
  echo "== $INTERPRETER under Wine"
  LUA=tools/wine.sh tools/run_specs.sh "$@" || status=1
  tools/wine.sh examples/upscale.lua "build/cross/upscaled-$INTERPRETER.png" || status=1
done
exit $status
