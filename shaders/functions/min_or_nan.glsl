// The smaller of each pair, or NaN if either is. GLSL's min may give the other operand.
vec4 min_or_nan(vec4 a, vec4 b) { return mix(a, b, bvec4(ivec4(lessThan(b, a)) | ivec4(isnan(b)))); }
ivec4 min_or_nan(ivec4 a, ivec4 b) { return min(a, b); }
