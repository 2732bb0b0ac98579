// A buffer read as a row of texels, where that is faster than reading it as a storage block.
layout(${texel_format}, binding = ${binding}) readonly uniform highp ${texel_image} ${name}_memory;
#if grid
int word_${name}(int index) { return imageLoad(${name}_memory, index).x; }
#elif vectors
${vector} get_${name}(int index) { return ${vector}(imageLoad(${name}_memory, index)); }
#elif byte
int get_${name}(int index) {
  ivec4 texel = ivec4(imageLoad(${name}_memory, index >> 2));
  ivec2 pair = (index & 2) == 0 ? texel.xy : texel.zw;
  return (index & 1) == 0 ? pair.x : pair.y;
}
#else
${scalar} get_${name}(int index) { return imageLoad(${name}_memory, index).x; }
#endif
