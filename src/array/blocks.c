/* Arrays of blocks, in any of the block formats. */
#include "array/blocks.h"

#include <string.h>

enum { MOST_CODES = 256, MOST_SCALE_BYTES = 20, MOST_FIRST_LEVEL_BYTES = 16 };

const char *const glnn_scaling_names[] = {"scale", "scale_and_offset", "nested", "nested_scale", "nested_nibbles"};

static const size_t SCALE_BYTES[] = {2, 4, MOST_SCALE_BYTES, MOST_SCALE_BYTES, MOST_SCALE_BYTES};

static const int8_t LEVELS[] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};

static bool count_pieces(size_t total, size_t piece, const char *unit, size_t *count, glnn_error *error) {
  *count = total / piece;
  return total % piece == 0 || glnn_fail(error, "%zu %s are not whole blocks of %zu", total, unit, piece);
}

static bool create_rows(glnn_array *result, glnn_dtype dtype, size_t rows, size_t width, glnn_error *error) {
  return glnn_array_create(result, dtype, &(glnn_shape){2, {(int64_t)rows, (int64_t)width}}, error);
}

bool glnn_blocks_split(glnn_array *result, const glnn_array *bytes, const glnn_block_format *format,
                       glnn_error *error) {
  size_t count;
  size_t scale_bytes = SCALE_BYTES[format->scaling];
  size_t first_bytes = scale_bytes < MOST_FIRST_LEVEL_BYTES ? scale_bytes : MOST_FIRST_LEVEL_BYTES;
  size_t second_bytes = scale_bytes - first_bytes;
  if (!count_pieces(glnn_array_bytes(bytes), format->size, "bytes", &count, error)) return false;
  if (!create_rows(result, GLNN_UINT8, 1, count * (format->elements + scale_bytes), error)) return false;
  uint8_t *first_level = result->data + count * format->elements;
  uint8_t *second_level = first_level + count * first_bytes;
  for (size_t block = 0; block < count; block++) {
    uint8_t scales[MOST_SCALE_BYTES] = {0};
    format->split(bytes->data + block * format->size, result->data + block * format->elements, scales);
    memcpy(first_level + block * first_bytes, scales, first_bytes);
    memcpy(second_level + block * second_bytes, scales + first_bytes, second_bytes);
  }
  return true;
}

static float half_at(const uint8_t *bytes) {
  glnn_chunk chunk;
  chunk.whole = false;
  glnn_load(&chunk, 1, GLNN_FLOAT16, bytes, 2);
  return (float)chunk.reals[0];
}

/* Decodes a block's run of 16 codes, the most that share a scale in every format. */
static void decode_run(const glnn_block_format *format, const uint8_t *codes, const uint8_t *scales, size_t run,
                       float *values) {
  bool is_nested = SCALE_BYTES[format->scaling] == MOST_SCALE_BYTES;
  float scale = half_at(is_nested ? scales + 16 : scales);
  const uint8_t *pair = scales + run / 2 * 2; /* a nested scale and minimum serve two runs */
  float offset = 0;
  int zero = 0;
  switch (format->scaling) {
  case GLNN_SCALE: zero = 1 << (format->bits - 1); break;
  case GLNN_SCALE_AND_OFFSET: offset = half_at(scales + 2); break;
  case GLNN_NESTED:
    scale *= (float)pair[0];
    offset = -half_at(scales + 18) * (float)pair[1];
    break;
  case GLNN_NESTED_SCALE:
    scale *= (float)(int8_t)scales[run];
    zero = 1 << (format->bits - 1);
    break;
  case GLNN_NESTED_NIBBLES:
    scale *= (float)(scales[run] & 15);
    offset = -half_at(scales + 18) * (float)(scales[run] >> 4);
    break;
  }
  for (size_t index = 16 * run; index < 16 * (run + 1); index++) {
    int level = format->is_nonlinear ? LEVELS[codes[index]] : codes[index] - zero;
    values[index] = (float)level * scale + offset;
  }
}

bool glnn_blocks_decode(glnn_array *result, const glnn_array *bytes, const glnn_block_format *format,
                        glnn_error *error) {
  size_t count;
  if (!count_pieces(glnn_array_bytes(bytes), format->size, "bytes", &count, error)) return false;
  if (!create_rows(result, GLNN_FLOAT32, count, format->elements, error)) return false;
  for (size_t block = 0; block < count; block++) {
    uint8_t codes[MOST_CODES], scales[MOST_SCALE_BYTES];
    float values[MOST_CODES];
    format->split(bytes->data + block * format->size, codes, scales);
    for (size_t run = 0; run < format->elements / 16; run++) decode_run(format, codes, scales, run, values);
    memcpy(glnn_array_at(result, block * format->elements), values, format->elements * sizeof *values);
  }
  return true;
}

bool glnn_blocks_encode(glnn_array *result, const glnn_array *values, const glnn_block_format *format,
                        glnn_error *error) {
  size_t count;
  if (format->encode == NULL) return glnn_fail(error, "unsupported encoding to %s", format->name);
  if (!count_pieces(values->count, format->elements, "numbers", &count, error)) return false;
  if (!create_rows(result, GLNN_UINT8, count, format->size, error)) return false;
  glnn_chunk chunk = {.whole = false};
  ptrdiff_t step = (ptrdiff_t)glnn_array_item_size(values);
  for (size_t block = 0; block < count; block++) {
    float floats[MOST_CODES];
    glnn_load(&chunk, format->elements, values->dtype, glnn_array_at(values, block * format->elements), step);
    for (size_t index = 0; index < format->elements; index++) floats[index] = (float)chunk.reals[index];
    format->encode(floats, result->data + block * format->size);
  }
  return true;
}

static inline void pack_fields(uint8_t *restrict target, size_t count, const uint8_t *restrict source, int shift,
                               int bits) {
  for (size_t index = 0; index < count; index++) {
    int packed = 0;
    for (int place = 0; place < 8; place += bits) packed |= (*source++ >> shift & ((1 << bits) - 1)) << place;
    target[index] = (uint8_t)packed;
  }
}

bool glnn_pack_bits(glnn_array *result, const glnn_array *bytes, int shift, int bits, glnn_error *error) {
  size_t count;
  if (bits != 1 && bits != 2 && bits != 4) return glnn_fail(error, "fields of %d bits do not fill a byte", bits);
  if (!count_pieces(glnn_array_bytes(bytes), (size_t)(8 / bits), "bytes", &count, error)) return false;
  if (!create_rows(result, GLNN_UINT8, 1, count, error)) return false;
  switch (bits) { /* a constant width unrolls the inner loop */
  case 1: pack_fields(result->data, count, bytes->data, shift, 1); break;
  case 2: pack_fields(result->data, count, bytes->data, shift, 2); break;
  default: pack_fields(result->data, count, bytes->data, shift, 4); break;
  }
  return true;
}

enum { WORD_BYTES = 4, GROUP_ROWS = 4, TEXEL_BYTES = WORD_BYTES * GROUP_ROWS };

/* Writes a row's bytes as one word of each texel. */
static void spread_row(uint8_t *restrict target, const uint8_t *restrict row, size_t bytes) {
  size_t words = bytes / WORD_BYTES;
  for (size_t word = 0; word < words; word++) memcpy(target + word * TEXEL_BYTES, row + word * WORD_BYTES, WORD_BYTES);
  if (bytes % WORD_BYTES > 0) memcpy(target + words * TEXEL_BYTES, row + words * WORD_BYTES, bytes % WORD_BYTES);
}

bool glnn_interleave_planes(glnn_array *result, const glnn_plane *planes, size_t count, size_t rows,
                            glnn_error *error) {
  int64_t width = 0;
  for (size_t index = 0; index < count; index++) {
    size_t bytes = glnn_array_bytes(&planes[index].array);
    if (bytes % rows != 0 || bytes / rows > planes[index].words * WORD_BYTES)
      return glnn_fail(error, "%zu bytes are not %zu rows of at most %zu words", bytes, rows, planes[index].words);
    width += (int64_t)planes[index].words;
  }
  int64_t groups = (int64_t)((rows + GROUP_ROWS - 1) / GROUP_ROWS);
  if (!glnn_array_create(result, GLNN_INT32, &(glnn_shape){3, {groups, width, GROUP_ROWS}}, error)) return false;
  memset(result->data, 0, glnn_array_bytes(result));
  for (size_t row = 0; row < rows; row++) {
    uint8_t *target = result->data + row / GROUP_ROWS * (size_t)width * TEXEL_BYTES + row % GROUP_ROWS * WORD_BYTES;
    for (size_t index = 0; index < count; index++) {
      size_t bytes = glnn_array_bytes(&planes[index].array) / rows;
      spread_row(target, planes[index].array.data + row * bytes, bytes);
      target += planes[index].words * TEXEL_BYTES;
    }
  }
  return true;
}
