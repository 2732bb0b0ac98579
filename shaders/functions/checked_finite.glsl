// The int64 operands of arithmetic, which would be wrong for what only stands in for a bound.
ivec4 checked_finite(ivec4 x, bvec4 lanes) {
  report_lanes(INTEGER_FAULT, are_bounds(x), lanes);
  return x;
}
