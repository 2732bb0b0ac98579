// Floats that are whole multiples of a scale, as a quantized model's are, kept exactly in a byte each. Only whole
// slices can be written.
uniform float ${name}_scale;
uniform float ${name}_lowest; // multiple
#if writes
layout(std430, binding = ${binding}) writeonly buffer ${name}_memory { int ${name}_data[]; };
void put_${name}(int index, vec4 value) {
#if masked
  // A padding lane may be NaN, which some drivers' min and max let through.
  value = mix(value, vec4(${name}_lowest * ${name}_scale), isnan(value));
#endif
  // Two bytes at a time are exact in a float.
  vec2 factors = vec2(1.0, 256.0) * (1.0 / ${name}_scale);
  ivec2 pairs = ivec2(value.xz * factors.x + value.yw * factors.y + (0.5 - 257.0 * ${name}_lowest));
  ${name}_data[index] = pairs.x | pairs.y << 16;
}
#else
#if texel_format
#include storage/texels
#else
layout(std430, binding = ${binding}) readonly buffer ${name}_memory { int ${name}_data[]; };
int word_${name}(int index) { return ${name}_data[index]; }
#endif
#if vectors
vec4 multiples_${name}(int index) { return vec4((ivec4(word_${name}(index)) >> (8 * LANES)) & 255) + ${name}_lowest; }
vec4 get_${name}(int index) { return multiples_${name}(index) * ${name}_scale; }
#else
float get_${name}(int index) {
  return (float((word_${name}(index >> 2) >> (8 * (index & 3))) & 255) + ${name}_lowest) * ${name}_scale;
}
#endif
#endif
