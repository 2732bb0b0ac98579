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

// AMD turns a byte into a float in one instruction, so nibbles are spread into bytes too.
vec4 byte_at(ivec4 words, int shift) { return vec4((uvec4(words) >> shift) & 255u); }

// Each word's low half, and then its high one.
mat2x4 halves(ivec4 words) {
  uvec4 bits = uvec4(words);
  return transpose(mat4x2(unpackHalf2x16(bits.x), unpackHalf2x16(bits.y), unpackHalf2x16(bits.z), unpackHalf2x16(bits.w)));
}

// The same for scales, which are often subnormal. GLSL lets unpackHalf2x16 take those as zero.
vec4 with_subnormals(vec4 unpacked, ivec4 bits) {
  ivec4 steps = bits & 0x7fff;
  vec4 subnormal = intBitsToFloat(floatBitsToInt(vec4(steps) * (1.0 / 16777216.0)) | (bits >> 15 << 31));
  return mix(unpacked, subnormal, lessThan(steps, ivec4(0x400)));
}

mat2x4 scale_halves(ivec4 words) {
  mat2x4 pair = halves(words);
  return mat2x4(with_subnormals(pair[0], words), with_subnormals(pair[1], words >> 16));
}

// The codes of a run of ${run} slices are read once. It starts at a multiple of its length.
ivec4 low_words[${low_words}];
#if high_bits
ivec4 high_words[${high_words}];
#endif

void hold_run(int start, int first) {
  unroll(i, ${low_words}) { low_words[i] = word_at(start + ((first * ${low_bits}) >> 3) + i); }
#if splits_low_word
  low_words[0] >>= ((first * ${low_bits}) & 7) * 4;
#endif
#if high_bits
  unroll(i, ${high_words}) { high_words[i] = word_at(start + plane_start.y + ((first * ${high_bits}) >> 3) + i); }
#endif
#if splits_high_word
  high_words[0] >>= ((first * ${high_bits}) & 7) * 4;
#endif
}

// A word whose lowest bits are the four fields of slice `k` of that run, and one of those.
#define FIELDS(words, bits, k) (words[((k) * bits) >> 3] >> ((((k) * bits) & 7) * 4))
#define FIELD(fields, bits, lane) ((fields >> (bits * lane)) & ((1 << bits) - 1))

// The codes of slice `k` of that run, with a column for each of its four places. It is a macro so that a constant `k`
// stays one.
#if float32
#define codes_at(k) mat4(intBitsToFloat(low_words[4 * (k)]), intBitsToFloat(low_words[4 * (k) + 1]), \
  intBitsToFloat(low_words[4 * (k) + 2]), intBitsToFloat(low_words[4 * (k) + 3]))
#elif sixteen_bits
#define codes_at(k) unpack_codes(low_words[2 * (k)], low_words[2 * (k) + 1])
mat4 unpack_codes(ivec4 first, ivec4 second) {
#if float16
  mat2x4 first_pair = halves(first), second_pair = halves(second);
  return mat4(first_pair[0], first_pair[1], second_pair[0], second_pair[1]);
#else
  return mat4(intBitsToFloat(first << 16), intBitsToFloat(first & ~0xffff),
              intBitsToFloat(second << 16), intBitsToFloat(second & ~0xffff));
#endif
}
#elif bytes
#define codes_at(k) unpack_codes(low_words[k])
mat4 unpack_codes(ivec4 words) { return mat4(byte_at(words, 0), byte_at(words, 8), byte_at(words, 16), byte_at(words, 24)); }
#elif high_bits
#define codes_at(k) unpack_codes(FIELDS(low_words, ${low_bits}, k), FIELDS(high_words, ${high_bits}, k))
mat4 unpack_codes(ivec4 low, ivec4 high) {
  mat4 codes;
  unroll(lane, 4) { codes[lane] = vec4(FIELD(low, ${low_bits}, lane) | (FIELD(high, ${high_bits}, lane) << ${low_bits})); }
  return codes;
}
#elif two_bits
#define codes_at(k) unpack_codes(FIELDS(low_words, 2, k))
mat4 unpack_codes(ivec4 low) {
  return mat4(vec4(FIELD(low, 2, 0)), vec4(FIELD(low, 2, 1)), vec4(FIELD(low, 2, 2)), vec4(FIELD(low, 2, 3)));
}
#elif nonlinear
// The levels of src/array/blocks.c plus 128, four to a word. Indexing an array would put it in memory.
vec4 levels(ivec4 codes) {
  bvec4 is_second = notEqual(codes & 4, ivec4(0));
  uvec4 below = mix(uvec4(0x3f2d1801u), uvec4(0x766a5d4fu), is_second);
  uvec4 above = mix(uvec4(0xa6998d81u), uvec4(0xf1d9c5b5u), is_second);
  return vec4((mix(below, above, notEqual(codes & 8, ivec4(0))) >> ((codes & 3) * 8)) & 255u);
}

#define codes_at(k) unpack_codes(FIELDS(low_words, 4, k))
mat4 unpack_codes(ivec4 low) { return mat4(levels(low), levels(low >> 4), levels(low >> 8), levels(low >> 12)); }
#else
#define codes_at(k) unpack_codes(low_words[(k) >> 1], ((k) & 1) * 16)
mat4 unpack_codes(ivec4 words, int shift) {
  ivec4 even = words & 0x0f0f0f0f, odd = (words >> 4) & 0x0f0f0f0f;
  return mat4(byte_at(even, shift), byte_at(odd, shift), byte_at(even, shift + 8), byte_at(odd, shift + 8));
}
#endif

vec4 zero_points_at(int start, int block) {
  return byte_at(word_at(start + plane_start.w + (block >> 2)), (block & 3) * 8);
}

// The scale and the offset that make a code of `zero` nothing. A compiler that saw the scale in both would take it out
// of the sum, and so turn each weight's one multiply-add into two instructions.
mat2x4 around(vec4 zero, vec4 scale) { return mat2x4(scale, zero * uintBitsToFloat(floatBitsToUint(scale) ^ 0x80000000u)); }

// The scale and the offset of slice `k`, which hold for four slices at least.
mat2x4 scaling_at(int start, int k) {
  int scales = start + plane_start.z;
  int more_scales = start + plane_start.w;
#if scale
  vec4 scale = scale_halves(word_at(scales + (k >> 4)) >> ((k & 8) * 2))[0];
  return around(vec4(${middle_code}), scale);
#elif scale_and_offset
  return scale_halves(word_at(scales + (k >> 3)));
#elif nested
  ivec4 steps = word_at(scales + (k >> 4)) >> ((k & 8) * 2);
  return matrixCompMult(scale_halves(word_at(more_scales + (k >> 6))), mat2x4(byte_at(steps, 0), -byte_at(steps, 8)));
#elif nested_scale
  vec4 steps = vec4((word_at(scales + (k >> 4)) << (24 - (k & 12) * 2)) >> 24);
  vec4 scale = scale_halves(word_at(more_scales + (k >> 6)))[0] * steps;
  return around(vec4(${middle_code}), scale);
#elif nested_nibbles
  ivec4 steps = word_at(scales + (k >> 4)) >> ((k & 12) * 2);
  mat2x4 nibbles = mat2x4(vec4(steps & 15), -vec4((steps >> 4) & 15));
  return matrixCompMult(scale_halves(word_at(more_scales + (k >> 6))), nibbles);
#elif zero_point
  int block = k >> block_shift;
  vec4 scale = intBitsToFloat(word_at(scales + block));
  return around(zero_points_at(start, block), scale);
#else
  return mat2x4(vec4(1.0), vec4(0.0));
#endif
}

#if scaled
#define WEIGHTS(codes, scaling) ((codes) * scaling[0] + scaling[1])
#else
#define WEIGHTS(codes, scaling) (codes)
#endif
