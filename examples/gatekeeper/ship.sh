#!/bin/bash
# Usage, by `make gatekeeper-archives`: ship.sh BUNDLE ARCHIVE MODEL...
# Packs the game with one of glnn's bundles. If RUNTIME names the folder of LÖVE for Windows, it is fused with that.
set -euo pipefail

game=$(realpath "$(dirname "$0")")
archive=$(realpath -m "$2")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
shipped=$work/gatekeeper

mkdir -p "$shipped" "$work/source/models" "$(dirname "$archive")"
unzip -q "$1" -d "$shipped"
mv "$shipped/glnn.lua" "$work/source"
cp "$game"/*.lua "$work/source"
ln -sr "${@:3}" "$work/source/models"
cat "$game/CREDITS.txt" /usr/share/common-licenses/Apache-2.0 >"$shipped/CREDITS.txt"
cp "$game/README.md" "$shipped"

# The models are stored as they are, so that glnn reads them where they lie.
(cd "$work/source" && zip -qrX -n .gguf:.glnn "$shipped/gatekeeper.love" .)
if [[ -n ${RUNTIME:-} ]]; then
  cat "$RUNTIME/love.exe" "$shipped/gatekeeper.love" >"$shipped/gatekeeper.exe"
  rm "$shipped/gatekeeper.love"
  find "$RUNTIME" -maxdepth 1 \( -name '*.dll' -o -iname 'license*' \) -exec cp {} "$shipped" \;
fi

rm -f "$archive"
(cd "$work" && zip -qrX1 "$archive" gatekeeper)
echo "$2"
