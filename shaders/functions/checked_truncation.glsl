// Floats that are about to become integers of a dtype that is wider than the device's.
vec4 checked_truncation(vec4 x, bvec4 lanes) {
  report_lanes(INTEGER_FAULT, greaterThan(max(x, -256.0 - x), vec4(2147483520.0)), lanes);
  return x;
}
