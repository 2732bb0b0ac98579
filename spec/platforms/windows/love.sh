#!/bin/bash
# Usage, by `make test-windows-love`: love.sh LOVE_FOLDER BUNDLE
# Under Wine, runs spec/love in LÖVE for Windows as a player would get it: packed in a .love, and fused into an .exe.
set -euo pipefail

checkout=$PWD
work=$(mktemp -d)
export WINEPREFIX=$PWD/build/cross/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=" LC_ALL=C.UTF-8
unset LUA_PATH LUA_CPATH
mkdir -p "$WINEPREFIX"
trap 'wineserver --kill || true; rm -r "$work"' EXIT

shipped="$work/jeu d'été"
mkdir "$work/source" "$shipped"
cp "$1"/* "$shipped"
unzip -q "$2" -d "$shipped"
cd "$work/source"
mv "$shipped/glnn.lua" .
cp "$checkout"/examples/love/*.{lua,glnn} .
mv main.lua game.lua
cp -R "$checkout"/spec/love/*.lua "$checkout/spec/fixtures/language_models/llama" .
zip -qr "$shipped/game.love" .
cat "$shipped/love.exe" "$shipped/game.love" >"$shipped/fused.exe"
cd "$work"

# After a crash Wine's debugger then prints a backtrace. Its dialog would wait for ever, past the timeout.
wine reg add 'HKCU\Software\Wine\WineDbg' /v ShowCrashDialog /t REG_DWORD /d 0 /f >/dev/null

# play WAY COMMAND...
play() {
  local output
  output=$(timeout 600 wine "${@:2}" screen 2>&1) || true
  grep -q "^passed on .*sharing true" <<<"$output" || { printf 'FAILED %s\n%s\n' "$1" "$output" && exit 1; }
  echo "ok  LÖVE for Windows, $1"
}

play packed "$shipped/love.exe" "$shipped/game.love"
rm "$shipped/game.love"
play fused "$shipped/fused.exe"
