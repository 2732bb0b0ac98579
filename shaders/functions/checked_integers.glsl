// The result of integer arithmetic, given the same in floats. One that has wrapped is at least 2^32 from the truth.
ivec4 checked_integers(ivec4 result, vec4 estimate, bvec4 lanes) {
  report_lanes(INTEGER_FAULT, greaterThan(abs(estimate - vec4(result)), vec4(1073741824.0)), lanes);
  return result;
}
