#!/bin/bash
# Usage: tools/bundle/sources.sh DIR
# Unpacks what the bundles are built from, out of Debian 12's source packages, and configures it for any target.
# Each upstream archive is pinned by its checksum. Debian's patches are applied, since they carry the security fixes.
set -euo pipefail

debian=$PWD/tools/debian.sh
checkout=$PWD
rm -rf "${1:?usage: tools/bundle/sources.sh DIR}"
mkdir -p "$1/archives" "$1/include"
cd "$1"

pins="jansson 2.14 c739578bf6b764aa0752db9a2fdadcfe921c78f1228c7ec0bb47fa804c55d17b
libjpeg-turbo 2.1.5 254f3642b04e309fee775123133c6464181addc150499561020312ec61c1bf7c
libpng1.6 1.6.39 a00e9d2f2f664186e4202db9299397f851aea71b36a35e74910b8820e380d441
lua-filesystem 1.8.0 a1b7cf748ef2cdb6d75ebaa82a9c91b383fabc541b96febb1f9de98f06b8c188
lua5.4 5.4.4 164c7849653b80ae67bec4b7473b884bf5cc8d2dca05653475ec2ed27b9ebf61
luajit 2.1.0~beta3+git20220320+dfsg b4d18d2c5e663682bc7f473797e3ceaca8193e112824a5bdfa3e468d98618678
pcre2 10.42 c33b418e3b936ee3153de2c61cc638e7e4fe3156022a5c77d0711bcbb9d64f1f
protobuf-c 1.4.1 4cc4facd508172f3e0a4d3a8736225d472418aee35b4ad053384b137b220339f
utf8proc 2.8.0 a0a60a79fe6f6d54e7d411facbfcc867a6e198608f2cd992490e46f04b1bcecc
xxhash 0.8.1 3bb6b7d6f30c591dd65aaaff1c8b7a5b94d81687998ca9400082c739a690436c
zlib 1.2.13.dfsg 71feb7947e3c00ef125f83b79a4e529bde31171e5babe48b391f06758d1ab0a1"

mapfile -t names < <(cut -d ' ' -f 1 <<<"$pins")
(cd archives && "$debian" source source --download-only "${names[@]}" >/dev/null)
while read -r name version checksum; do
  sha256sum --check --quiet <<<"$checksum  $(echo "archives/${name}_$version".orig.tar.*[z2])"
  # Debian's patches to Lua 5.4 tie it to Debian's paths. Only its headers go into a bundle.
  options=()
  if [[ $name == lua5.4 ]]; then options=(--skip-patches); fi
  dpkg-source -q --no-check --no-copy "${options[@]}" -x "archives/$name"_*.dsc "$name" >/dev/null
done <<<"$pins"

cp zlib/{zlib,zconf}.h libpng1.6/{png,pngconf}.h libjpeg-turbo/{jpeglib,jmorecfg,jerror}.h jansson/src/jansson.h \
  utf8proc/utf8proc.h xxhash/xxhash.h include
cp libpng1.6/scripts/pnglibconf.h.prebuilt include/pnglibconf.h
cp pcre2/src/pcre2.h.generic include/pcre2.h
cp pcre2/src/config.h.generic pcre2/src/config.h
cp pcre2/src/pcre2_chartables.c.dist pcre2/src/pcre2_chartables.c
install -D protobuf-c/protobuf-c/protobuf-c.h include/protobuf-c/protobuf-c.h
: >include/jansson_private_config.h # libraries.mk gives its settings
sed 's/@json_inline@/inline/; s/@json_have_[a-z_]*@/1/' jansson/src/jansson_config.h.in >include/jansson_config.h

configure_jpeg() {
  sed -E 's/#cmakedefine (._ARITH_CODING_SUPPORTED|MEM_SRCDST_SUPPORTED)/#define \1/; /#cmakedefine/d
    s/@JPEG_LIB_VERSION@/62/; s/@VERSION@/2.1.5/; s/@LIBJPEG_TURBO_VERSION_NUMBER@/2001005/; s/@BITS_IN_JSAMPLE@/8/
    s/@INLINE@/inline/; s/@THREAD_LOCAL@/_Thread_local/; s/@SIZE_T@/__SIZEOF_SIZE_T__/; s/@[A-Z_]+@//' "libjpeg-turbo/$1.in" >"include/$1"
}
for header in jconfig.h jconfigint.h jversion.h; do configure_jpeg $header; done

# Khronos's headers are the same for every target; the rest of /usr/include must stay out of a cross build.
cp -R /usr/include/{EGL,GLES2,GLES3,KHR} include

# licence NAME FILE...
licence() {
  printf '\n\n======== %s ========\n\n' "$(basename archives/"$1"_*.dsc .dsc)"
  cat "${@:2}"
}
{
  printf '======== glnn ========\n\n'
  cat "$checkout/LICENSE"
  licence jansson jansson/LICENSE
  licence libjpeg-turbo - libjpeg-turbo/{LICENSE.md,README.ijg} \
    <<<$'This software is based in part on the work of the Independent JPEG Group.\n'
  licence libpng1.6 libpng1.6/LICENSE
  licence pcre2 pcre2/LICENCE
  licence protobuf-c protobuf-c/LICENSE
  licence utf8proc utf8proc/LICENSE.md
  licence xxhash xxhash/LICENSE
  licence zlib zlib/LICENSE
} >LICENSES.txt
