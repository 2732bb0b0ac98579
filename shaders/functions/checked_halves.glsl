// Floats that are about to be kept as halves.
vec4 checked_halves(vec4 x, bvec4 lanes) {
  report_lanes(HALF_FAULT, greaterThanEqual(abs(x), vec4(HALF_OVERFLOW)), lanes);
  return x;
}
