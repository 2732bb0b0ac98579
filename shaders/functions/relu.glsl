// Keeps NaN of either sign, which max may drop. As integers, negative numbers lie at or below minus infinity's bits.
vec4 relu(vec4 x) { return mix(vec4(0.0), x, greaterThan(floatBitsToInt(x), ivec4(-0x800000))); }
