// A view's rows and slices, on top of a template of storage/. Addresses count vectors where the view is aligned,
// and elements where it is not.
uniform int ${name}_offset;
uniform int ${name}_row_stride;
uniform int ${name}_channel_stride;
uniform int ${name}_channels;
#if nested
uniform ivec2 ${name}_axes[${axes}]; // the size and stride of each inner run of rows
uniform int ${name}_axis_count;
#endif
#if moves
uniform int ${name}_place_stride;
int ${name}_place; // the kernel sets it, from 0
#endif

int locate_${name}(int row) {
  int start = ${name}_offset;
#if moves
  start += ${name}_place * ${name}_place_stride;
#endif
#if general
  for (int axis = 0; axis < ${name}_axis_count; axis++) start += peel(row, ${name}_axes[axis].x) * ${name}_axes[axis].y;
#elif nested
  unroll(axis, ${axes}) { start += peel(row, ${name}_axes[axis].x) * ${name}_axes[axis].y; }
#endif
#if repeated
  return start;
#else
  return start + row * ${name}_row_stride;
#endif
}

#if writes
void store_${name}(int row, int slice, ${vector} value) {
#if checked
  value = checked_halves(value, ${lanes});
#endif
  int start = locate_${name}(row);
#if vectors
  put_${name}(start + slice, value);
#elif one_lane
  put_${name}(start, value.x);
#else
  unroll(lane, 4) {
    int channel = 4 * slice + lane;
    if (channel < ${name}_channels) put_${name}(start + channel * ${name}_channel_stride, value[lane]);
  }
#endif
}
#else
// For loops that locate a row once and read many of its slices.
${vector} fetch_${name}(int start, int slice) {
#if vectors
  ${vector} value = get_${name}(start + slice);
#elif one_lane
  ${vector} value = ${vector}(get_${name}(start));
#else
  ivec4 at = start + min(4 * slice + LANES, ${name}_channels - 1) * ${name}_channel_stride;
  ${vector} value = ${vector}(get_${name}(at.x), get_${name}(at.y), get_${name}(at.z), get_${name}(at.w));
#endif
#if masked
  value = mix(${vector}(0), value, lessThan(4 * slice + LANES, ivec4(${name}_channels)));
#endif
  return value;
}

${vector} load_${name}(int row, int slice) { return fetch_${name}(locate_${name}(row), slice); }
#endif
