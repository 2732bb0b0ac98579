// The larger of each pair, or NaN if either is. GLSL's max may give the other operand.
vec4 max_or_nan(vec4 a, vec4 b) { return mix(a, b, bvec4(ivec4(greaterThan(b, a)) | ivec4(isnan(b)))); }
ivec4 max_or_nan(ivec4 a, ivec4 b) { return max(a, b); }
