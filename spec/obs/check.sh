#!/bin/bash
# Usage, by `make test-obs LUA=luajit`: runs examples/obs inside OBS itself, with settings of its own.
set -euo pipefail

CHECK_FOLDER=$(mktemp -d)
trap 'rm -r "$CHECK_FOLDER"' EXIT
export CHECK_FOLDER XDG_CONFIG_HOME=$CHECK_FOLDER

luajit - <<'LUA'
local glnn = require "glnn"
local folder = os.getenv "CHECK_FOLDER"
local function band(colour) return glnn.tensor(colour, "uint8"):expand { 32, 64, 3 } end
glnn.image.save(folder .. "/camera.png", glnn.concat({ band { 40, 255, 120 }, band { 200, 0, 90 } }, 1))
glnn.compile(function(x) return x:slice(4, 2, 2) end, { { 1, 16, 16, 3 } }):save(folder .. "/model.glnn")
LUA

settings=$CHECK_FOLDER/obs-studio
mkdir -p "$settings/basic/scenes"
printf '[General]\nFirstRun=true\n' >"$settings/global.ini"
printf '{ "name": "Untitled", "modules": { "scripts-tool": [{ "path": "%s" }] } }' "$PWD/spec/obs/check.lua" \
  >"$settings/basic/scenes/Untitled.json"
if ! xvfb-run -a timeout 60 obs --multi --disable-missing-files-check >"$CHECK_FOLDER/log" 2>&1; then
  cat "$CHECK_FOLDER/log"
  exit 1
fi
grep "the filter works" "$CHECK_FOLDER/log"
