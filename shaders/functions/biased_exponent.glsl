// 0 for zero and denormals, 255 for infinity and NaN. Otherwise |x| is mantissa * 2 ^ (this - 150).
ivec4 biased_exponent(vec4 x) { return floatBitsToInt(x) >> 23 & 255; }
