#!/bin/bash
# Usage: tools/compilers/driver.sh DIR GPU LUA_SCRIPT ARGUMENT...
# Runs a LuaJIT script on Mesa's driver for amd, intel, adreno, mali or videocore. The device is one of Mesa's stand-ins,
# which accept everything and execute nothing. The first use unpacks Debian 13's packages into DIR.
set -euo pipefail

mkdir -p "$1"
store=$(realpath "$1")
gpu=$2
shift 2

# Debian builds the drivers for Mali and the Raspberry Pi only for Arm, so those run emulated.
case $gpu in
  amd) architecture=amd64 stand_in=amdgpu device=(AMDGPU_GPU_ID=navi21) ;;
  intel) architecture=amd64 stand_in=intel device=(INTEL_STUB_GPU_PLATFORM=tgl) ;;
  adreno) architecture=amd64 stand_in=freedreno device=(FD_GPU_ID=630) ;;
  mali) architecture=arm64 stand_in=panfrost device=(PAN_GPU_ID=9093) ;;
  videocore) architecture=arm64 stand_in=v3d device=() ;;
  *) echo "driver.sh: no driver for $gpu" >&2 && exit 2 ;;
esac
home=$store/$architecture
system=$home/system
libraries=$system/usr/lib/$([[ $architecture == amd64 ]] && echo x86_64 || echo aarch64)-linux-gnu
preload=$libraries/lib${stand_in}_noop_drm_shim.so

# An apt with its own lists and no installed packages, which leaves the machine's alone.
apt_in_store() {
  APT_CONFIG=$home/apt.conf apt-get -qq "$@" >&2
}

unpack_packages() {
  local archive key=/usr/share/keyrings/debian-archive-keyring.gpg
  # shellcheck disable=SC2016
  archive=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
  : "${archive:?this needs Debian, after apt-get update}"
  mkdir -p "$home"/{etc/preferences.d,state/lists/partial,cache/archives/partial} "$system.new"
  cat >"$home/apt.conf" <<SETTINGS
APT { Architecture "$architecture"; Architectures { "$architecture"; }; Sandbox::User "$(id -un)"; };
Acquire::Languages "none";
Dir { State "$home/state"; State::status "/dev/null"; Cache "$home/cache"; };
Dir::Etc { SourceList "$home/etc/sources.list"; SourceParts "-"; PreferencesParts "$home/etc/preferences.d"; };
SETTINGS
  cat >"$home/etc/sources.list" <<SOURCES
deb [signed-by=$key] $archive trixie main
deb [signed-by=$key] $archive trixie-backports main
deb-src [signed-by=$key] $archive trixie main
SOURCES
  apt_in_store update
  apt_in_store install --download-only --no-install-recommends --target-release trixie-backports \
    mesa-drm-shim libegl-mesa0 libegl1 libgles2 luajit
  find "$home/cache/archives" -name '*.deb' -exec dpkg-deb --extract {} "$system.new" \; -delete
  ln -s usr/lib "$system.new/lib"
  mv "$system.new" "$system"
}

# Intel's stand-in is in Mesa's source, but in no binary package.
build_intel_stand_in() (
  mkdir -p "$home/mesa/generated/intel/dev"
  cd "$home/mesa"
  apt_in_store source --download-only mesa/trixie || test -e mesa_*.orig.tar.xz
  tar --extract --file mesa_*.orig.tar.xz --strip-components=1 --wildcards --no-wildcards-match-slash \
    '*/include' '*/src/'{c11,compiler/shader_enums.h,drm-shim,util} '*/src/intel/'{common,dev,isl,tools}
  local scripts=src/intel/dev generated=generated/intel/dev
  /usr/bin/python3 $scripts/gen_wa_helpers.py $scripts/mesa_defs.json $generated/intel_wa.{h,c}
  /usr/bin/python3 $scripts/intel_device_info_gen_h.py $generated/intel_device_info_gen.h
  # What Meson would have found out about any Linux.
  local features=(ENDIAN_H FUNC_ATTRIBUTE_{PACKED,VISIBILITY} LIBDRM LINUX_FUTEX_H MEMFD_CREATE PROGRAM_INVOCATION_NAME
    PTHREAD SECURE_GETENV STRUCT_TIMESPEC __BUILTIN_FFS{,LL})
  local utilities=(anon_file futex hash_table log os_file os_misc ralloc set simple_mtx u_call_once u_debug u_process vma)
  utilities=("${utilities[@]/#/src/util/}")
  cc -w -shared -fPIC -fvisibility=hidden -ffunction-sections -o "$preload" \
    -D_GNU_SOURCE -DNDEBUG -DUSE_GCC_ATOMIC_BUILTINS "${features[@]/#/-DHAVE_}" \
    -Iinclude -I{src,generated}{,/intel,/intel/dev} -I/usr/include/libdrm \
    src/intel/tools/intel_noop_drm_shim.c src/drm-shim/*.c src/c11/impl/threads_posix.c "${utilities[@]/%/.c}" \
    src/intel/dev/{intel_debug,{,i915/}intel_device_info}.c $generated/intel_wa.c \
    -Wl,--gc-sections,--defsym=intel_device_info_from_json=0 -ldrm -lm
)

[[ -d $system ]] || unpack_packages
[[ -e $preload ]] || build_intel_stand_in

export "${device[@]}" MESA_SHADER_CACHE_DISABLE=true GBM_BACKENDS_PATH="$libraries/gbm" \
  __EGL_VENDOR_LIBRARY_DIRS="$system/usr/share/glvnd/egl_vendor.d"
if [[ $architecture == amd64 ]]; then
  exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" --preload "$preload" "$system/usr/bin/luajit" "$@"
fi
exec qemu-aarch64 -cpu cortex-a72 -L "$system" -E "LD_LIBRARY_PATH=$libraries,LD_PRELOAD=$preload" \
  "$system/usr/bin/luajit" "$@"
