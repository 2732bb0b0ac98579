// A quotient without its last four bits, where GLSL's error lies: cheap, and exact where it is a whole or a half.
vec4 coarse_quotient(vec4 a, vec4 b) { return uintBitsToFloat(floatBitsToUint(a * (1.0 / b)) + 8u & ~15u); }
