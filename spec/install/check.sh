#!/bin/bash
# Installs glnn in each way that docs/install.md gives, and classifies a photo from outside the checkout.
set -euo pipefail

checkout=$PWD
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
unset LUA_PATH LUA_CPATH LUA BUILD MAKEFLAGS
cp examples/classify.lua examples/photos/coffee.png spec/install/colour.onnx "$work"
cd "$work"
printf '%s\n' blue green red >labels.txt

quietly() { "$@" >"$work/log" 2>&1 || { cat "$work/log" && exit 1; }; }

# classify WAY INTERPRETER VERSION PREFIX
classify() {
  LUA_PATH="$4/share/lua/$3/?.lua;$4/share/lua/$3/?/init.lua" LUA_CPATH="$4/lib/lua/$3/?.so" \
    quietly "$2" classify.lua colour.onnx coffee.png labels.txt
  grep -Eq ' 9[0-9.]+%  red$' log || { cat log && exit 1; }
  echo "ok  $1"
}

version=$(sed -n 's/^#define GLNN_VERSION "\(.*\)"/\1/p' "$checkout/src/glnn.h")
rockspec=glnn-$version-1.rockspec
rocks() { quietly luarocks --lua-version=5.4 "$@"; }

(cd "$checkout" && rocks make --tree "$work/made")
classify "luarocks make" lua5.4 5.4 made
quietly made/bin/glnn inspect colour.onnx

rocks pack --tree made glnn
rocks install --tree packed "glnn-$version-1".*.rock
classify "a packed rock" lua5.4 5.4 packed

sed "s|git+file://[^\"]*|git+file://$checkout|" "$checkout/$rockspec" >"$rockspec"
rocks build --tree "$work/cloned" "$rockspec"
classify "a rock built from git" lua5.4 5.4 cloned

(cd "$checkout" &&
  quietly luarocks --lua-version=5.1 make --tree "$work/jit" LUA_INCDIR="$(pkg-config --variable=includedir luajit)")
classify "a rock for LuaJIT" luajit 5.1 jit

quietly make -C "$checkout" install DESTDIR="$work/staged files" PREFIX=/opt/glnn
classify "make install" lua5.4 5.4 "staged files/opt/glnn"
quietly make -C "$checkout" install-modules install-command PREFIX="$work/own"
quietly own/bin/glnn inspect colour.onnx
grep -qx libdir=/opt/glnn/lib "staged files/opt/glnn/lib/pkgconfig/glnn.pc"
quietly make -C "$checkout" uninstall DESTDIR="$work/staged files" PREFIX=/opt/glnn
if find "staged files" -type f | grep .; then exit 1; fi
echo "ok  make uninstall"
