// A float that any driver converts to the nearest half, where some would truncate. What drivers make of one that is too
// large differs.
vec4 storable_half(vec4 x) {
  uvec4 bits = floatBitsToUint(x);
  bits = bits + 0xfffu + (bits >> 13 & 1u) & ~0x1fffu;
  return mix(uintBitsToFloat(bits), x, isnan(x));
}
