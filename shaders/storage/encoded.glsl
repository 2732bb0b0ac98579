// A matrix of weights in any encoding, laid out as lua/glnn/array/encodings.lua says. Each vector here has a lane for
// each of the four rows of a group, which begins at `start`. A weight is its code times a scale, plus an offset.
uniform int group_words;  // from one group to the next
uniform ivec4 plane_start;
uniform int block_shift;  // the logarithm of the slices under one zero point

#if sampled
uniform highp isampler2D weights_memory;
ivec4 word_at(int index) { return texelFetch(weights_memory, texel_position(index), 0); }
#elif image
layout(rgba32i, binding = 0) readonly uniform highp iimage2D weights_memory;
ivec4 word_at(int index) { return imageLoad(weights_memory, texel_position(index)); }
#else
layout(std430, binding = 0) readonly buffer weights_memory { ivec4 weights_data[]; };
ivec4 word_at(int index) { return weights_data[index]; }
#endif

vec4 field(ivec4 words, int shift, int bits) { return vec4((words >> shift) & ((1 << bits) - 1)); }

// Each word's low half, and then its high one.
mat2x4 halves(ivec4 words) {
  uvec4 bits = uvec4(words);
  return transpose(mat4x2(unpackHalf2x16(bits.x), unpackHalf2x16(bits.y), unpackHalf2x16(bits.z), unpackHalf2x16(bits.w)));
}

#if held
// A chunk of 32 codes is read once, and its slices are then counted from 0.
ivec4 held_words[${bits}];
void hold_chunk(int start, int chunk) {
  unroll(i, ${low_bits}) { held_words[i] = word_at(start + chunk * ${low_bits} + i); }
  unroll(i, ${high_bits}) { held_words[${low_bits} + i] = word_at(start + plane_start.y + chunk * ${high_bits} + i); }
}
#define LOW_WORD(index) held_words[index]
#define HIGH_WORD(index) held_words[${low_bits} + (index)]
#else
#define LOW_WORD(index) word_at(start + (index))
#define HIGH_WORD(index) word_at(start + plane_start.y + (index))
#endif

// Declares `codes`, with a column for each of the four places in slice `k` of the rows. It is a macro so that a
// constant `k` stays one.
#if float32
#define READ_CODES(k) mat4 codes; \
  unroll(lane, 4) { codes[lane] = intBitsToFloat(LOW_WORD(4 * (k) + lane)); }
#elif float16
#define READ_CODES(k) mat2x4 first_pair = halves(LOW_WORD(2 * (k))), second_pair = halves(LOW_WORD(2 * (k) + 1)); \
  mat4 codes = mat4(first_pair[0], first_pair[1], second_pair[0], second_pair[1]);
#elif bfloat16
#define READ_CODES(k) mat4 codes; \
  unroll(pair, 2) { \
    ivec4 words = LOW_WORD(2 * (k) + pair); \
    codes[2 * pair] = intBitsToFloat(words << 16); \
    codes[2 * pair + 1] = intBitsToFloat(words & ~0xffff); \
  }
#elif bytes
#define READ_CODES(k) mat4 codes; \
  ivec4 words = LOW_WORD(k); \
  unroll(lane, 4) { codes[lane] = field(words, 8 * lane, 8); }
#elif nibbles
#define READ_CODES(k) mat4 codes; \
  ivec4 words = LOW_WORD((k) >> 1) >> (((k) & 1) * 16); \
  unroll(lane, 4) { codes[lane] = field(words, 4 * lane, 4); }
#else
#define READ_CODES(k) mat4 codes; \
  ivec4 low = LOW_WORD((k) >> 1) >> (((k) & 1) * 16); \
  ivec4 high = HIGH_WORD(((k) * ${high_bits}) >> 3) >> ((((k) * ${high_bits}) & 7) * 4); \
  unroll(lane, 4) { \
    codes[lane] = vec4(((low >> (4 * lane)) & 15) | (((high >> (${high_bits} * lane)) & ((1 << ${high_bits}) - 1)) << 4)); \
  }
#endif

vec4 zero_points_at(int start, int block) {
  return field(word_at(start + plane_start.w + (block >> 2)), (block & 3) * 8, 8);
}

// The scale and the offset of slice `k`, which hold for a span of ${span} slices.
mat2x4 scaling_at(int start, int k) {
  int scales = start + plane_start.z;
  int more_scales = start + plane_start.w;
#if scale
  vec4 scale = halves(word_at(scales + (k >> 4)) >> ((k & 8) * 2))[0];
  return mat2x4(scale, scale * -float(1 << (${bits} - 1)));
#elif scale_and_offset
  return halves(word_at(scales + (k >> 3)));
#elif nested
  ivec4 steps = word_at(scales + (k >> 4)) >> ((k & 8) * 2);
  return matrixCompMult(halves(word_at(more_scales + (k >> 6))), mat2x4(field(steps, 0, 8), -field(steps, 8, 8)));
#elif nested_scale
  vec4 steps = vec4((word_at(scales + (k >> 4)) << (24 - (k & 12) * 2)) >> 24);
  vec4 scale = halves(word_at(more_scales + (k >> 6)))[0] * steps;
  return mat2x4(scale, scale * -float(1 << (${bits} - 1)));
#elif zero_point
  int block = k >> block_shift;
  vec4 scale = intBitsToFloat(word_at(scales + block));
  return mat2x4(scale, scale * -zero_points_at(start, block));
#else
  return mat2x4(vec4(1.0), vec4(0.0));
#endif
}

#if scaled
#define WEIGHTS(codes, scaling) ((codes) * scaling[0] + scaling[1])
#else
#define WEIGHTS(codes, scaling) (codes)
#endif
