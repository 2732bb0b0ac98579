#!/bin/bash
# Usage, by `make test-windows`: INTERPRETERS="lua5.4 luajit" check.sh SPEC...
# Under Wine: runs the specs and the demo with each Windows bundle, and uses it as a game would. The first interpreter
# also gets the modules that the rock's make targets have installed.
set -uo pipefail

status=0
export WINEPREFIX=$PWD/build/cross/wine
mkdir -p "$WINEPREFIX"
wineserver --persistent # or it would start and stop with each process
trap 'wineserver --kill' EXIT
WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=" wineboot --init >/dev/null 2>&1

for INTERPRETER in ${INTERPRETERS:?}; do
  export INTERPRETER
  echo "== $INTERPRETER under Wine"
  LUA=tools/wine.sh tools/run_specs.sh "$@" || status=1
  tools/wine.sh examples/upscale.lua "build/cross/upscaled-$INTERPRETER.png" || status=1
  game="build/cross/jeu d'été"
  mkdir -p "$game"
  unzip -qo "build/bundles/glnn-$VERSION-windows-x86_64-$INTERPRETER.zip" -d "$game/lib"
  BARE=1 tools/wine.sh spec/platforms/bundles/use.lua "${game//\//\\}" . || status=1
done

echo "== with no driver, and with one that is too old"
use=(tools/wine.sh spec/platforms/bundles/use.lua "$game" . without-driver)
BARE=1 DISPLAY='' "${use[@]}" | grep "Windows has no OpenGL driver here" || status=1
BARE=1 MESA_GL_VERSION_OVERRIDE=4.1 "${use[@]}" | grep "refuses an OpenGL 4.3 context" || status=1

echo "== installed as a rock is"
installed='package.path = "build/cross/installed/?.lua;build/cross/installed/?/init.lua"
  package.cpath = "build/cross/installed/?.dll"'
INTERPRETER=${INTERPRETERS%% *} BARE=1 tools/wine.sh -e "$installed" examples/compute/vector_add.lua || status=1
exit $status
