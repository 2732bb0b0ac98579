// The logarithm of x / 2 ^ twos, for the nearest power of two. GLSL's own loses every digit near 1, may miss at a power
// of two, and is undefined at zero, below it and at infinity.
vec4 split_log(vec4 x, out vec4 twos) {
  const int ROOT_OF_HALF = 0x3f3504f3;
  bvec4 denormal = lessThan(floatBitsToUint(x), uvec4(0x800000));
  x = mix(x, vec4(floatBitsToInt(x)), denormal); // times 2 ^ 149
  ivec4 shift = floatBitsToInt(x) - ROOT_OF_HALF >> 23;
  twos = vec4(shift) - 149.0 * vec4(denormal);
  vec4 logarithm = log_near_one(intBitsToFloat(floatBitsToInt(x) - (shift << 23)) - 1.0);
  vec4 edge = mix(mix(vec4(NAN), x, greaterThan(x, vec4(0.0))), vec4(-INFINITY), equal(x, vec4(0.0)));
  return mix(edge, logarithm, bvec4(is_normal_exponent(floatBitsToInt(x) >> 23)));
}
