// C's pow: GLSL's is undefined for a negative base and at zero. Small whole exponents multiply, which is exact.
vec4 power(vec4 base, vec4 exponent) {
  vec4 size = abs(base), one = vec4(1.0);
  vec4 magnitude = exp2(clamp(exponent * guarded_log2(size), -150.0, 128.0));
  magnitude = mix(magnitude, guarded_sqrt(size), equal(exponent, vec4(0.5)));

  bvec4 whole = equal(exponent, floor(exponent));
  ivec4 bits = ivec4(min(abs(exponent), 16.0));
  vec4 square = size * size, fourth = square * square;
  vec4 product = mix(one, size, bvec4(bits & 1)) * mix(one, square, bvec4(bits & 2));
  product *= mix(one, fourth, bvec4(bits & 4)) * mix(one, fourth * fourth, bvec4(bits & 8));
  product = mix(product, 1.0 / product, lessThan(exponent, vec4(0.0)));
  magnitude = mix(magnitude, product, bvec4(ivec4(whole) & ivec4(lessThan(bits, ivec4(16)))));
  magnitude = mix(magnitude, one, equal(size, one));

  vec4 result = mix(magnitude, with_sign(magnitude, base), equal(fract(0.5 * exponent), vec4(0.5)));
  ivec4 complex = ivec4(lessThan(base, vec4(0.0))) & ivec4(not(isinf(base))) & ivec4(not(whole));
  result = mix(result, vec4(NAN), bvec4(complex | ivec4(isnan(base)) | ivec4(isnan(exponent))));
  return mix(result, one, bvec4(ivec4(equal(base, one)) | ivec4(equal(exponent, vec4(0.0)))));
}
