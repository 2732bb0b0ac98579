#!/bin/bash
# Usage: ndk.sh DIR ZIG
# A stand-in for Android's NDK, which no registry has: Debian's clang and lld, the headers of musl that Zig carries, and
# a C library that has only the names in imports.txt. What it links shows what a module asks of Android's loader. It
# must not be run or shipped, since musl's types and numbers are not Android's.
set -euo pipefail

imports=$PWD/spec/platforms/android/imports.txt
zig=$2
rm -rf "$1"
mkdir -p "$1"/toolchains/llvm/prebuilt/linux-x86_64/{bin,include}
cd "$1/toolchains/llvm/prebuilt/linux-x86_64"

# musl renames the functions of time on 32-bit processors, and Android does not.
printf '%s\n' '#include_next <features.h>' '#undef __REDIR' '#define __REDIR(name, renamed) struct unused' >include/features.h

musl=$(dirname "$zig")/lib/libc/include
cat >bin/clang <<END
#!/bin/bash
processor=\${1#--target=}
processor=\${processor%%-*}
exec clang "\$@" -O0 -Qunused-arguments -D_BSD_SOURCE -D__errno_location=__errno -nostdlibinc -isystem "$PWD/include" \\
  -isystem "$musl/\${processor%v7a}-linux-musl" -isystem "$musl/generic-musl" -fuse-ld=lld -nostdlib \\
  -L"$PWD/\$processor" -lc
END
printf '#!/bin/sh\nexec "%s" ar "$@"\n' "$zig" >bin/llvm-ar
chmod +x bin/*

for target in aarch64-linux-android armv7a-linux-androideabi x86_64-linux-android; do
  folder=${target%%-*}
  mkdir "$folder"
  link=(clang "--target=${target}21" -fuse-ld=lld -w -fno-builtin -shared -nostdlib -fPIC -x c -)
  grep -v '^#' "$imports" | xargs -n 1 | sort -u | xargs printf 'void %s(void) {}\n' | "${link[@]}" -Wl,-soname,libc.so -o "$folder/libc.so"
  for library in libm.so libdl.so; do "${link[@]}" "-Wl,-soname,$library" -o "$folder/$library" </dev/null; done
done
