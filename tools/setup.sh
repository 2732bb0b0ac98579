#!/bin/sh
# Usage: tools/setup.sh WORD...
# Installs those Debian packages that the given make goals need and the system lacks. The word luajit adds that
# interpreter, and `all` stands for everything. Without apt, it lists what is needed instead.
set -eu

build="gcc libc6-dev pkg-config lua5.4 liblua5.4-dev libegl-dev libgles-dev libegl1 libegl-mesa0 libgl1-mesa-dri libxxhash-dev
  libprotobuf-c-dev protobuf-c-compiler libjansson-dev libpng-dev libjpeg-dev zlib1g-dev libpcre2-dev libutf8proc-dev
  libavformat-dev libedit-dev libcurl4-openssl-dev libssl-dev"
specs="lua-busted lua-socket libonnx-testdata locales libgl-dev libglx-dev libx11-dev libvulkan-dev mesa-vulkan-drivers
  espeak-ng"
luajit="luajit libluajit-5.1-dev"
display="xvfb xauth"
linters="lua-check clang-format clang-tidy shellcheck libsdl2-dev mingw-w64-x86-64-dev"
# ANGLE, which tools/angle.sh unpacks, links against libxext6.
drivers="glslang-tools libxext6"
bundles="gcc-mingw-w64-x86-64-win32 dpkg-dev patch bzip2 xz-utils python3-pip zip"

packages_for() {
  case $1 in
    lua5.4 | build | demo | *library | install* | uninstall | clean | check-size) ;;
    luajit) echo "$luajit" ;;
    lint* | format) echo "$specs $linters" ;;
    test-glx) echo "$specs $display" ;;
    test-host) echo "$display libsdl2-dev" ;;
    love | test-love) echo "$specs $display $luajit love zip" ;;
    gatekeeper) echo "$luajit love espeak-ng" ;;
    gatekeeper-archives) echo "$luajit espeak-ng $bundles unzip" ;;
    bench-gatekeeper) echo "$(packages_for test-windows-love) $luajit love" ;;
    test-drivers) echo "$specs $drivers" ;;
    test-rock) echo "$luajit luarocks git zip unzip" ;;
    bundle) echo "$bundles" ;;
    test-windows) echo "$specs $bundles $display unzip wine wine64 libgl1 libglx-mesa0" ;;
    test-windows-love) echo "$(packages_for test-windows) clang lld g++-mingw-w64-x86-64-posix libfreetype-dev
      libopenal-dev" ;;
    test-android) echo "$bundles unzip clang lld" ;;
    test-hosts) echo "$bundles $luajit unzip neovim minetest" ;;
    test-bundles) echo "$bundles $display $luajit love unzip qemu-user" ;;
    check-compilers) echo "qemu-user python3-mako libdrm-dev xz-utils debian-archive-keyring" ;;
    fuzz*) echo "clang libclang-rt-dev" ;;
    all)
      for goal in lint test-love test-host test-drivers test-rock test-windows-love test-bundles test-android test-hosts \
        check-compilers; do
        packages_for $goal
      done
      ;;
    *) echo "$specs" ;;
  esac
}

needed=$({ echo "$build"; for word; do packages_for "$word"; done; } | xargs -n 1 | sort -u)

if ! command -v apt-get >/dev/null; then
  echo "This system has no apt. Install its equivalents of these Debian packages:"
  echo "$needed" | xargs -n 6 echo " "
  exit 0
fi

set --
for package in $needed; do
  dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
    set -- "$@" "$package"
done
[ $# -gt 0 ] || exit 0

as_root() { if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi; }

echo "Installing: $*"
as_root apt-get -qq update || echo "Some package lists could not be updated; trying those at hand." >&2
as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@"
