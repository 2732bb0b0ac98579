// Floats in a 2-D texture, four to a texel. Only whole texels can be written.
#if writes
layout(${texture_format}, binding = ${binding}) writeonly uniform highp image2D ${name}_memory;
void put_${name}(int index, vec4 value) {
#if half
  value = storable_half(value);
#endif
  imageStore(${name}_memory, texel_position(index), value);
}
#else
#if sampled
uniform highp sampler2D ${name}_memory;
vec4 texel_${name}(int index) { return texelFetch(${name}_memory, texel_position(index), 0); }
#else
layout(${texture_format}, binding = ${binding}) readonly uniform highp image2D ${name}_memory;
vec4 texel_${name}(int index) { return imageLoad(${name}_memory, texel_position(index)); }
#endif
#if vectors
vec4 get_${name}(int index) { return texel_${name}(index); }
#else
float get_${name}(int index) {
  vec4 texel = texel_${name}(index >> 2);
  vec2 pair = (index & 2) == 0 ? texel.xy : texel.zw;
  return (index & 1) == 0 ? pair.x : pair.y;
}
#endif
#endif
