#!/bin/bash
# Usage, by `make test-bundles`: check.sh GLIBC_2.17_ROOT LUA_FOR_IT ARM_ROOT
# Unpacks every bundle into one game's lib/, and uses the Linux ones from another folder.
set -euo pipefail

checkout=$PWD old_glibc=$PWD/$1 old_lua=$PWD/$2 arm=$PWD/$3
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
unset LUA_PATH LUA_CPATH
cd "$work"
game="$work/jeu d'été"
mkdir -p "$game/lib" elsewhere absent
for archive in "$checkout"/build/bundles/glnn-"$VERSION"-*.zip; do unzip -qo "$archive" -d "$game/lib"; done
cd elsewhere
use=("$checkout/spec/platforms/bundles/use.lua" "$game" "$checkout")

# expect WHAT PATTERN COMMAND...
expect() {
  local output
  output=$("${@:3}" 2>&1) || true
  grep -Eq "$2" <<<"$output" || { printf 'FAILED %s\n%s\n' "$1" "$output" && exit 1; }
  echo "ok  $1"
}

for library in "$game"/lib/glnn/*.so; do
  if readelf -dW "$library" | grep NEEDED | grep -Ev '\[(lib(c|m|dl|pthread|rt)|ld-linux.*)\.so' ||
    readelf -VW "$library" | grep -E 'GLIBC_2\.(1[89]|[2-9][0-9])' ||
    readelf --dyn-syms -W "$library" | grep -E ' (FUNC|OBJECT) ' | grep -Ev ' UND |luaopen_glnn_|glnn_open_bundle'; then
    echo "FAILED $library needs or exports the above" && exit 1
  fi
done
echo "ok  the libraries need only glibc 2.17, and export only their entry points"

for lua in lua5.4 luajit; do
  expect "$lua on x86-64" "^a model is right" $lua "${use[@]}"
  expect "$lua on aarch64" "^a model is right" qemu-aarch64 -cpu cortex-a53 -L "$arm" \
    -E "LIBGL_DRIVERS_PATH=$arm/usr/lib/aarch64-linux-gnu/dri" "$arm/usr/bin/$lua" "${use[@]}"
done
expect "the command" "Conv" "$game/lib/glnn/glnn" inspect "$checkout/examples/upscaler/upscaler.onnx"
expect "glibc 2.17, with no driver" "^glnn: no OpenGL.*libEGL.so.1 cannot be loaded" \
  "$old_glibc/lib64/ld-linux-x86-64.so.2" --library-path "$old_glibc/lib64" "$old_lua" "${use[@]}" without-driver

unzip -q "$checkout/build/bundles/glnn-$VERSION-linux-x86_64-luajit.zip" -d ../shipped
expect "the wrong interpreter" "glnn: the bundle here is not one for Lua 5.4.*linux-x86_64-lua5.4.zip" \
  lua5.4 ../shipped/glnn.lua

# The game's archive holds glnn.lua, and the folder lies beside it. A library that is an empty file cannot load.
mkdir ../source
cp "$checkout"/examples/love/*.{lua,glnn} ../source
mv ../source/main.lua ../source/game.lua
mv ../shipped/glnn.lua ../source
cp "$checkout/spec/platforms/bundles/love/main.lua" ../source
(cd ../source && zip -q ../shipped/game.love ./*)
play=(env "LD_LIBRARY_PATH=$work/absent" "XDG_DATA_HOME=$work" timeout 120 xvfb-run -a love ../shipped/game.love)
touch ../absent/libGLESv2.so{,.2}
expect "LÖVE, without libGLESv2" "^the game ran" "${play[@]}"
touch ../absent/libEGL.so{,.1}
expect "LÖVE, without libEGL either" "^the game ran" env WITHOUT_EGL=1 "${play[@]}"
