#!/bin/bash
# Usage, by `make test-android`: check.sh BUNDLE...
# Checks what Android's loader would ask of each bundle's libraries. The link has refused any name outside imports.txt.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
for bundle; do unzip -qo "$bundle" -d "$work"; done
cd "$work"

# same WHAT EXPECTED ACTUAL
same() { [[ $2 == "$3" ]] || { echo "FAILED $1: expected '$2', got '$3'" && exit 1; }; }
words() { sort -u | xargs; }

declare -A machines=([arm64-v8a]=AArch64 [armeabi-v7a]=ARM [x86_64]=X86-64)
same "the ABIs" "arm64-v8a armeabi-v7a x86_64" "$(basename -a jniLibs/* | words)"
for library in jniLibs/*/*; do
  name=$(basename "$library") abi=$(basename "$(dirname "$library")")
  IFS=-. read -r _ module interpreter _ <<<"$name"
  lua=liblua.so entries=luaopen_glnn_$module
  if [[ $interpreter == luajit ]]; then lua=liblove.so; fi
  if [[ $module == core ]]; then entries="glnn_open_bundle $entries"; fi
  dynamic=$(readelf -dW "$library")

  same "$library's processor" "${machines[$abi]}" "$(readelf -h "$library" | awk '/Machine:/ { print $NF }')"
  same "$library's name" "[$name]" "$(awk '/SONAME/ { print $NF }' <<<"$dynamic")"
  same "$library's other libraries" "[$lua]" "$(awk '/NEEDED/ && !/\[lib(c|m|dl)\.so/ { print $NF }' <<<"$dynamic")"
  same "$library's pages" 0x4000 "$(readelf -lW "$library" | awk '$1 == "LOAD" { print $NF }' | words)"
  same "$library's exports" "$entries" \
    "$(readelf --dyn-syms -W "$library" | awk '$4 ~ /FUNC|OBJECT/ && $7 != "UND" { print $8 }' | words)"
  # Android refuses code that needs patching, and before version 10 has no thread-local segments.
  same "$library's text relocations and TLS" "" "$(readelf -dlW "$library" | grep -E 'TEXTREL|^ *TLS' || true)"
done
echo "ok  the libraries for Android have 16 KiB pages, and need only its C library and Lua's"

for library in static/*/*.a; do
  same "what $library offers" "glnn_preload glnn_preload_all glnn_preload_core png_read_image" \
    "$(readelf -sW "$library" | awk '$7 != "UND" && $8 ~ /^(glnn_preload.*|png_read_image)$/ { print $8 }' | words)"
done
echo "ok  the static libraries hold the readers' libraries"
