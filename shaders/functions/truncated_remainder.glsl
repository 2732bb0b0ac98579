// Has the sign of the dividend.
ivec4 truncated_remainder(ivec4 a, ivec4 b) { return (a - truncated_quotient(a, b) * b) * abs(sign(b)); }

// C's fmod, which is exact: a long division of the mantissas, 16 bits at a turn. A turn's quotient is only estimated,
// so the remainder stays between -bottom and bottom until the end.
vec4 truncated_remainder(vec4 a, vec4 b) {
  ivec4 rest = mantissa(a), bottom = mantissa(b);
  ivec4 bits_left = max(biased_exponent(a) - biased_exponent(b), 0);
  vec4 reciprocal = 1.0 / vec4(bottom);
  do {
    ivec4 shift = min(bits_left, 16);
    rest = (rest << shift) - ivec4(roundEven(vec4(rest) * vec4(ivec4(1) << shift) * reciprocal)) * bottom;
    bits_left -= shift;
  } while (bits_left != ivec4(0));
  rest += bottom & rest >> 31;

  vec4 magnitude = vec4(rest) * (1.0 / 8388608.0) * intBitsToFloat(biased_exponent(b) << 23);
  vec4 remainder = mix(with_sign(magnitude, a), a, lessThan(abs(a), abs(b)));
  ivec4 defined = ivec4(lessThan(biased_exponent(a), ivec4(255))) & ivec4(greaterThan(biased_exponent(b), ivec4(0)));
  return mix(vec4(NAN), remainder, bvec4(defined & ivec4(not(isnan(b)))));
}
