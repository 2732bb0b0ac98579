// packHalf2x16 and unpackHalf2x16, with subnormal halves worked out in floats.
float unpack_subnormal(uint bits, float unpacked) {
  uint steps = bits & 0x7fffu;
  float magnitude = float(steps) * (1.0 / 16777216.0);
  return steps < 0x400u ? uintBitsToFloat(floatBitsToUint(magnitude) | (bits >> 15 << 31)) : unpacked;
}

vec2 exact_unpackHalf2x16(uint word) {
  vec2 unpacked = unpackHalf2x16(word);
  return vec2(unpack_subnormal(word, unpacked.x), unpack_subnormal(word >> 16, unpacked.y));
}

uint pack_subnormal(float x, uint bits) {
  uint steps = uint(roundEven(min(abs(x), 1.0) * 16777216.0));
  return (floatBitsToUint(x) & 0x7fffffffu) < 0x38800000u ? steps | (floatBitsToUint(x) >> 31 << 15) : bits;
}

uint exact_packHalf2x16(vec2 pair) {
  uint word = packHalf2x16(pair);
  return pack_subnormal(pair.x, word & 0xffffu) | (pack_subnormal(pair.y, word >> 16) << 16);
}
