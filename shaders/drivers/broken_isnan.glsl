// isnan and isinf, from a float's bits.
bool exact_isnan(float x) { return (floatBitsToUint(x) & 0x7fffffffu) > 0x7f800000u; }
bvec2 exact_isnan(vec2 x) { return bvec2(exact_isnan(x.x), exact_isnan(x.y)); }
bvec3 exact_isnan(vec3 x) { return bvec3(exact_isnan(x.xy), exact_isnan(x.z)); }
bvec4 exact_isnan(vec4 x) { return bvec4(exact_isnan(x.xy), exact_isnan(x.zw)); }

bool exact_isinf(float x) { return (floatBitsToUint(x) & 0x7fffffffu) == 0x7f800000u; }
bvec2 exact_isinf(vec2 x) { return bvec2(exact_isinf(x.x), exact_isinf(x.y)); }
bvec3 exact_isinf(vec3 x) { return bvec3(exact_isinf(x.xy), exact_isinf(x.z)); }
bvec4 exact_isinf(vec4 x) { return bvec4(exact_isinf(x.xy), exact_isinf(x.zw)); }
