ivec4 checked_divisor(ivec4 x, bvec4 lanes) {
  report_lanes(DIVISION_FAULT, equal(x, ivec4(0)), lanes);
  return x;
}
