/* The layout of each block format. */
#include <math.h>
#include <string.h>

#include "array/blocks.h"

/* `count` bytes hold a run of codes in their low nibbles, and the next run in their high ones. */
static void split_nibbles(const uint8_t *restrict bytes, size_t count, uint8_t *restrict codes) {
  for (size_t index = 0; index < count; index++) codes[index] = bytes[index] & 15;
  for (size_t index = 0; index < count; index++) codes[count + index] = bytes[index] >> 4;
}

static void add_fifth_bits(const uint8_t *restrict bits, uint8_t *restrict codes) {
  for (size_t index = 0; index < 32; index++) codes[index] |= (uint8_t)((bits[index / 8] >> index % 8 & 1) << 4);
}

static void split_q8_0(const uint8_t *restrict block, uint8_t *restrict codes, uint8_t *restrict scales) {
  memcpy(scales, block, 2);
  for (size_t index = 0; index < 32; index++) codes[index] = block[2 + index] ^ 0x80;
}

static void split_q4_0(const uint8_t *block, uint8_t *codes, uint8_t *scales) {
  memcpy(scales, block, 2);
  split_nibbles(block + 2, 16, codes);
}

static void split_q4_1(const uint8_t *block, uint8_t *codes, uint8_t *scales) {
  memcpy(scales, block, 4);
  split_nibbles(block + 4, 16, codes);
}

static void split_q5_0(const uint8_t *block, uint8_t *codes, uint8_t *scales) {
  memcpy(scales, block, 2);
  split_nibbles(block + 6, 16, codes);
  add_fifth_bits(block + 2, codes);
}

static void split_q5_1(const uint8_t *block, uint8_t *codes, uint8_t *scales) {
  memcpy(scales, block, 4);
  split_nibbles(block + 8, 16, codes);
  add_fifth_bits(block + 4, codes);
}

/* Two halves, then eight scales and eight minimums of six bits in twelve bytes. The last four of each borrow the top
 * bits of the first four's bytes. */
static void split_nested_scales(const uint8_t *block, uint8_t *scales) {
  const uint8_t *packed = block + 4;
  for (size_t index = 0; index < 4; index++) {
    uint8_t scale = packed[index];
    uint8_t minimum = packed[4 + index];
    uint8_t nibbles = packed[8 + index];
    scales[2 * index] = scale & 63;
    scales[2 * index + 1] = minimum & 63;
    scales[8 + 2 * index] = (uint8_t)((nibbles & 15) | scale >> 6 << 4);
    scales[9 + 2 * index] = (uint8_t)(nibbles >> 4 | minimum >> 6 << 4);
  }
  memcpy(scales + 16, block, 4);
}

static void split_q4_k(const uint8_t *block, uint8_t *codes, uint8_t *scales) {
  split_nested_scales(block, scales);
  for (size_t run = 0; run < 4; run++) split_nibbles(block + 16 + 32 * run, 32, codes + 64 * run);
}

static void split_q5_k(const uint8_t *block, uint8_t *codes, uint8_t *scales) {
  split_nested_scales(block, scales);
  for (size_t run = 0; run < 4; run++) split_nibbles(block + 48 + 32 * run, 32, codes + 64 * run);
  for (size_t index = 0; index < 256; index++)
    codes[index] |= (uint8_t)((block[16 + index % 32] >> index / 32 & 1) << 4);
}

static void split_q6_k(const uint8_t *block, uint8_t *codes, uint8_t *scales) {
  for (size_t run = 0; run < 2; run++) {
    const uint8_t *high_bits = block + 128 + 32 * run;
    split_nibbles(block + 64 * run, 64, codes + 128 * run);
    for (size_t index = 0; index < 128; index++)
      codes[128 * run + index] |= (uint8_t)((high_bits[index % 32] >> index / 32 * 2 & 3) << 4);
  }
  memcpy(scales, block + 192, 18);
  memset(scales + 18, 0, 2);
}

/* Each half of a block has 32 bytes, which hold four runs of codes, two bits to a run. */
static void split_bit_pairs(const uint8_t *restrict bytes, uint8_t *restrict codes) {
  for (size_t index = 0; index < 256; index++)
    codes[index] = bytes[index / 128 * 32 + index % 32] >> index / 32 % 4 * 2 & 3;
}

static void split_q2_k(const uint8_t *block, uint8_t *codes, uint8_t *scales) {
  split_bit_pairs(block + 16, codes);
  memcpy(scales, block, 16);
  memcpy(scales + 16, block + 80, 4);
}

/* The signed byte of a scale of six bits, whose middle value is zero. */
static uint8_t centred_step(int nibble, int high_bits) {
  return (uint8_t)(((nibble & 15) | (high_bits & 3) << 4) - 32);
}

static void split_q3_k(const uint8_t *block, uint8_t *codes, uint8_t *scales) {
  split_bit_pairs(block + 32, codes);
  for (size_t index = 0; index < 256; index++) codes[index] |= (uint8_t)((block[index % 32] >> index / 32 & 1) << 2);
  for (size_t run = 0; run < 16; run++)
    scales[run] = centred_step(block[96 + run % 8] >> run / 8 * 4, block[104 + run % 4] >> run / 4 * 2);
  memcpy(scales + 16, block + 108, 2);
  memset(scales + 18, 0, 2);
}

/* A scale serves 32 codes, so it is given twice. */
static void split_iq4_xs(const uint8_t *block, uint8_t *codes, uint8_t *scales) {
  for (size_t run = 0; run < 8; run++) {
    split_nibbles(block + 8 + 16 * run, 16, codes + 32 * run);
    memset(scales + 2 * run, centred_step(block[4 + run / 2] >> run % 2 * 4, block[2 + run / 4] >> run % 4 * 2), 2);
  }
  memcpy(scales + 16, block, 2);
  memset(scales + 18, 0, 2);
}

/* The one of 32 values that is furthest from zero. */
static float extreme_of(const float *values) {
  float extreme = 0;
  for (size_t index = 0; index < 32; index++) extreme = fabsf(values[index]) > fabsf(extreme) ? values[index] : extreme;
  return extreme;
}

/* Writes a block's scale, and gives its reciprocal. */
static float store_scale(float scale, uint8_t *block) {
  glnn_chunk chunk;
  chunk.whole = false;
  chunk.reals[0] = scale;
  glnn_store(&chunk, 1, GLNN_FLOAT16, block);
  return scale != 0 ? 1 / scale : 0;
}

/* Truncates, after limiting; NaN gives `least`. */
static int limited(float value, float least, float most) {
  float above = value > least ? value : least;
  return (int)(above < most ? above : most);
}

static void encode_q8_0(const float *restrict values, uint8_t *restrict block) {
  float factor = store_scale(fabsf(extreme_of(values)) / 127, block);
  for (size_t index = 0; index < 32; index++) {
    float steps = values[index] * factor;
    block[2 + index] = (uint8_t)limited(steps + copysignf(0x1.fffffep-2F, steps), -127, 127); /* ties go outwards */
  }
}

/* The extreme value takes the code of -8, since there is none of 8. */
static void encode_q4_0(const float *restrict values, uint8_t *restrict block) {
  float factor = store_scale(extreme_of(values) / -8, block);
  for (size_t index = 0; index < 16; index++) {
    int low = limited(values[index] * factor + 8.5F, 0, 15);
    int high = limited(values[16 + index] * factor + 8.5F, 0, 15);
    block[2 + index] = (uint8_t)(low | high << 4);
  }
}

const glnn_block_format glnn_block_formats[] = {
    {"Q8_0", 32, 34, 8, GLNN_SCALE, split_q8_0, encode_q8_0, false},
    {"Q4_0", 32, 18, 4, GLNN_SCALE, split_q4_0, encode_q4_0, false},
    {"Q4_1", 32, 20, 4, GLNN_SCALE_AND_OFFSET, split_q4_1, NULL, false},
    {"Q5_0", 32, 22, 5, GLNN_SCALE, split_q5_0, NULL, false},
    {"Q5_1", 32, 24, 5, GLNN_SCALE_AND_OFFSET, split_q5_1, NULL, false},
    {"Q2_K", 256, 84, 2, GLNN_NESTED_NIBBLES, split_q2_k, NULL, false},
    {"Q3_K", 256, 110, 3, GLNN_NESTED_SCALE, split_q3_k, NULL, false},
    {"Q4_K", 256, 144, 4, GLNN_NESTED, split_q4_k, NULL, false},
    {"Q5_K", 256, 176, 5, GLNN_NESTED, split_q5_k, NULL, false},
    {"Q6_K", 256, 210, 6, GLNN_NESTED_SCALE, split_q6_k, NULL, false},
    {"IQ4_NL", 32, 18, 4, GLNN_SCALE, split_q4_0, NULL, true},
    {"IQ4_XS", 256, 136, 4, GLNN_NESTED_SCALE, split_iq4_xs, NULL, true},
    {0},
};

const glnn_block_format *glnn_block_format_find(const char *name) {
  for (const glnn_block_format *format = glnn_block_formats; format->name != NULL; format++)
    if (strcmp(format->name, name) == 0) return format;
  return NULL;
}
