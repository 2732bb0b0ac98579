// 16-bit floats in a buffer. A single one shares its word with another invocation's, so it is written atomically.
#if writes
layout(std430, binding = ${binding}) buffer ${name}_memory { uint ${name}_data[]; };
#if vectors
void put_${name}(int index, vec4 value) {
#if checked
  value = storable_half(value);
  uvec2 words = uvec2(packHalf2x16(value.xy), packHalf2x16(value.zw));
#else
  uvec2 words = pack_halves(value);
#endif
  ${name}_data[2 * index] = words.x;
  ${name}_data[2 * index + 1] = words.y;
}
#else
void put_${name}(int index, float value) {
  int shift = (index & 1) * 16;
  atomicAnd(${name}_data[index >> 1], ~(0xffffu << shift));
  atomicOr(${name}_data[index >> 1], pack_halves(vec4(value, 0.0, 0.0, 0.0)).x << shift);
}
#endif
#elif vectors
layout(std430, binding = ${binding}) readonly buffer ${name}_memory { uvec2 ${name}_data[]; };
vec4 get_${name}(int index) {
  uvec2 words = ${name}_data[index];
  return vec4(unpackHalf2x16(words.x), unpackHalf2x16(words.y));
}
#else
layout(std430, binding = ${binding}) readonly buffer ${name}_memory { uint ${name}_data[]; };
float get_${name}(int index) { return unpackHalf2x16(${name}_data[index >> 1] >> ((index & 1) * 16)).x; }
#endif
