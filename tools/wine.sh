#!/bin/bash
# Usage: INTERPRETER=lua5.4|luajit tools/wine.sh ARGUMENT...
# The Windows interpreter under Wine, with the Windows bundle and busted. `make test-windows` builds them, and starts
# the X server that it needs. With BARE=1, glnn is left for the script to find.
set -euo pipefail

cross=$PWD/build/cross
build=$cross/windows-x86_64/$INTERPRETER
export WINEPREFIX=$cross/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=" LC_ALL=C.UTF-8
export WINEPATH=Z:$cross/wine-$INTERPRETER GLNN_BUNDLE=Z:$build/bundle LUA_INIT=@spec/platforms/windows/prepare.lua
export LUA_PATH="./?.lua;/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua"
export LUA_CPATH="$build/?.dll;$cross/wine-$INTERPRETER/?.dll"
if [[ -n ${BARE:-} ]]; then unset LUA_INIT; fi
exec timeout --foreground 900 wine "$cross/wine-$INTERPRETER/$INTERPRETER.exe" "$@"
