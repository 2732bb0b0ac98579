// Four halves in two words. Some drivers make NaN of what is too large, so infinity is made of the largest half, whose
// bits it follows.
uvec2 pack_halves(vec4 x) {
  bvec4 overflows = greaterThanEqual(abs(x), vec4(HALF_OVERFLOW));
  vec4 rounded = mix(storable_half(x), clamp(x, -LARGEST_HALF, LARGEST_HALF), overflows);
  uvec4 infinite = uvec4(overflows);
  return uvec2(packHalf2x16(rounded.xy), packHalf2x16(rounded.zw)) + infinite.xz + (infinite.yw << 16);
}
