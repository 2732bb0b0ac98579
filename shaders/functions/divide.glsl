// The correctly rounded quotient. GLSL's may be 2.5 units in the last place off, so that 41 / 41 is below 1. That
// estimate is corrected by its remainder, in integers, which no compiler may rearrange: the products wrap around, but
// their difference is small and so exact. `rest` is negative where the magnitude was rounded up.
vec4 divide(vec4 a, vec4 b, out ivec4 rest) {
  ivec4 top = mantissa(a), bottom = mantissa(b);
  ivec4 shift = ivec4(lessThan(top, bottom));
  top <<= shift;
  vec4 reciprocal = 1.0 / vec4(bottom);
  ivec4 digits = ivec4(vec4(top) * reciprocal * 8388608.0);
  digits += ivec4(floor(vec4((top << 23) - digits * bottom) * reciprocal));
  digits += ivec4(greaterThan(2 * ((top << 23) - digits * bottom), bottom));

  ivec4 exponent = biased_exponent(a) - biased_exponent(b) + 127 - shift;
  ivec4 normal = is_normal_exponent(biased_exponent(a)) & is_normal_exponent(biased_exponent(b));
  normal &= is_normal_exponent(exponent);
  rest = ((top << 23) - digits * bottom) * normal;
  vec4 magnitude = intBitsToFloat(((exponent - 1) << 23) + digits);
  return mix(a / b, with_sign(magnitude, intBitsToFloat(floatBitsToInt(a) ^ floatBitsToInt(b))), bvec4(normal));
}

vec4 divide(vec4 a, vec4 b) {
  ivec4 rest;
  return divide(a, b, rest);
}
