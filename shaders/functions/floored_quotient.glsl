ivec4 floored_quotient(ivec4 a, ivec4 b) {
  return truncated_quotient(a, b) - ivec4(lessThan(sign(truncated_remainder(a, b)) * sign(b), ivec4(0)));
}

// The floor of the true quotient, which may lie just below a whole number that it rounds to.
vec4 floored_quotient(vec4 a, vec4 b) {
  ivec4 rest;
  vec4 nearest = divide(a, b, rest), whole = floor(nearest);
  bvec4 negative = lessThan(sign(a) * sign(b), vec4(0.0));
  ivec4 is_below = ivec4(lessThan(mix(rest, -rest, negative), ivec4(0))) & ivec4(equal(whole, nearest));
  whole -= vec4(is_below & ivec4(lessThan(abs(whole), vec4(16777216.0))));
  return mix(whole, vec4(-1.0), bvec4(ivec4(negative) & ivec4(lessThan(abs(a), abs(b)))));
}
