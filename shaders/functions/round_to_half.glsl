// The nearest float16, by arithmetic, since drivers round and overflow differently when they convert.
vec4 round_to_half(vec4 x) {
  vec4 subnormal = roundEven(x * 16777216.0) * (1.0 / 16777216.0);
  vec4 rounded = mix(round_mantissa(x, 13), subnormal, lessThan(abs(x), vec4(1.0 / 16384.0)));
  vec4 infinite = mix(vec4(INFINITY), vec4(-INFINITY), lessThan(x, vec4(0.0)));
  return mix(rounded, infinite, greaterThan(abs(rounded), vec4(LARGEST_HALF)));
}
