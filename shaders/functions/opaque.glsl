// The same floats, in a way that no compiler can see. It would take x - x as zero, even where x is NaN or infinite.
vec4 opaque(vec4 x) { return uintBitsToFloat(floatBitsToUint(x) ^ gl_WorkGroupID.z); }
