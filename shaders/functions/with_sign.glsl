// A magnitude with the sign bit of another number.
vec4 with_sign(vec4 magnitude, vec4 other) {
  return uintBitsToFloat(floatBitsToUint(magnitude) | floatBitsToUint(other) & 0x80000000u);
}
