// Unsigned integers, for an operator that would take those from 2^31 up as negative.
ivec4 checked_unsigned(ivec4 x, bvec4 lanes) {
  report_lanes(INTEGER_FAULT, lessThan(x, ivec4(0)), lanes);
  return x;
}
