// A float that any driver converts to the nearest half. Some truncate, and some make NaN of what is too large, infinity
// included, so that saturates.
vec4 storable_half(vec4 x) {
  uvec4 bits = floatBitsToUint(clamp(x, -LARGEST_HALF, LARGEST_HALF));
  bits = bits + 0xfffu + (bits >> 13 & 1u) & ~0x1fffu;
  return mix(uintBitsToFloat(bits), x, isnan(x));
}
