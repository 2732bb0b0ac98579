vec4 checked_shares(vec4 x, bvec4 lanes) {
  report_lanes(SHARE_FAULT, lessThan(x, vec4(0.0)), lanes);
  report_lanes(SHARE_FAULT, greaterThan(x, vec4(1.0)), lanes);
  return x;
}
