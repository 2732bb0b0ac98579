// The 24 significant bits of a normal float, as a whole number.
ivec4 mantissa(vec4 x) { return floatBitsToInt(x) & 0x7fffff | 0x800000; }
