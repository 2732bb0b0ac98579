// Four halves in two words. Infinity is kept: its bits follow those of the largest half.
uvec2 pack_halves(vec4 x) {
  vec4 rounded = storable_half(x);
  uvec4 infinite = uvec4(isinf(x));
  return uvec2(packHalf2x16(rounded.xy), packHalf2x16(rounded.zw)) + infinite.xz + (infinite.yw << 16);
}
