#!/bin/bash
# Usage, by `make test-drivers`: DRIVERS="llvmpipe ..." tools/test_drivers.sh SPEC...
# Runs the specs on each software driver, and then has glslangValidator read every shader that they generated.
set -uo pipefail

specs=("$@")
summary=()
status=0
export SHADERS=$PWD/$BUILD/generated-shaders LUA_INIT=@$PWD/spec/support/collect_shaders.lua
rm -rf "$SHADERS" && mkdir -p "$SHADERS"

record() { summary+=("$(printf '%-9s %s' "$1" "$2")"); }

# run_on NAME RENDERER SPECS SETTING...: fails unless the settings really select that renderer.
run_on() {
  local name=$1 wanted=$2 log=$BUILD/driver-$1.log renderer paths
  read -ra paths <<<"$3"
  shift 3
  renderer=$(env "$@" "$LUA" -e 'print(require("glnn.core").context():info().renderer)')
  echo "== $name: $renderer"
  if [[ $renderer != "$wanted"* ]]; then
    record "$name" "FAILED: the driver did not start"
    status=1
    return
  fi
  env "$@" tools/run_specs.sh "${paths[@]}" | tee "$log" || status=1
  record "$name" "$(tail -n 1 "$log")"
}

llvmpipe=(LIBGL_ALWAYS_SOFTWARE=1 GALLIUM_DRIVER=llvmpipe)
for driver in $DRIVERS; do
  case $driver in
    llvmpipe) run_on llvmpipe llvmpipe "${specs[*]}" "${llvmpipe[@]}" ;;
    minimum) run_on minimum llvmpipe "${specs[*]}" "${llvmpipe[@]}" GLNN_LIMITS=minimum GLNN_DEBUG=1 ;;
    desktop)
      # OpenGL 4.3 and nothing more, so that glnn must use its second dialect.
      hidden="-GL_ARB_ES3_1_compatibility -GL_ARB_ES3_2_compatibility"
      limited=("${llvmpipe[@]}" MESA_GLES_VERSION_OVERRIDE=3.0 MESA_GL_VERSION_OVERRIDE=4.3 MESA_GLSL_VERSION_OVERRIDE=430)
      run_on desktop llvmpipe "${specs[*]}" "${limited[@]}" "MESA_EXTENSION_OVERRIDE=$hidden"
      run_on bare-mix llvmpipe spec/core/dialect_spec.lua "${limited[@]}" \
        "MESA_EXTENSION_OVERRIDE=$hidden -GL_EXT_shader_integer_mix"
      ;;
    softpipe) run_on softpipe softpipe spec/core LIBGL_ALWAYS_SOFTWARE=1 GALLIUM_DRIVER=softpipe ;;
    zink)
      lavapipe=/usr/share/vulkan/icd.d/lvp_icd.$(uname -m).json
      if [[ -e $lavapipe ]]; then
        run_on zink zink "spec/core spec/model/runner_spec.lua spec/kernels/reductions_spec.lua" \
          LIBGL_ALWAYS_SOFTWARE=1 GALLIUM_DRIVER=zink "VK_ICD_FILENAMES=$lavapipe"
      else
        record zink "skipped: lavapipe (mesa-vulkan-drivers) is not installed"
      fi
      ;;
    angle)
      if read -ra settings < <(tools/angle.sh build/angle); then
        run_on angle ANGLE "${specs[*]}" "${settings[@]}"
      else
        record angle "skipped: tools/angle.sh could not install it"
      fi
      ;;
    *) echo "unknown driver $driver" >&2 && exit 2 ;;
  esac
done

count=$(find "$SHADERS" -name '*.comp' | wc -l)
if ! command -v glslangValidator >/dev/null; then
  record glslang "skipped: glslang-tools is not installed"
elif find "$SHADERS" -name '*.comp' -print0 | xargs -0 -r -n 100 -P "$JOBS" glslangValidator >"$BUILD/glslang.log"; then
  record glslang "$count shaders are valid"
else
  grep -B 1 -m 40 '^ERROR' "$BUILD/glslang.log"
  record glslang "FAILED: see $BUILD/glslang.log"
  status=1
fi

printf '%s\n' == "${summary[@]}"
exit $status
