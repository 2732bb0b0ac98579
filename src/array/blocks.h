/* GGUF's block formats. Each weight is a small integer, its code, times a scale plus an offset; the formats differ in
 * how they pack these. Splitting a block gives them in one plain form, which everything else works from. */
#ifndef GLNN_ARRAY_BLOCKS_H
#define GLNN_ARRAY_BLOCKS_H

#include "array/array.h"

/* What follows the codes in a split block. */
typedef enum {
  GLNN_SCALE,            /* a half; the middle code is zero */
  GLNN_SCALE_AND_OFFSET, /* two halves */
  GLNN_NESTED,           /* two bytes for each 32 codes, then two halves: their products are scale and minus offset */
  GLNN_NESTED_SCALE,     /* a signed byte for each 16 codes, then a half and padding; the middle code is zero */
  GLNN_NESTED_NIBBLES    /* as GLNN_NESTED, but with two nibbles for each 16 codes */
} glnn_scaling;

typedef struct {
  const char *name;
  size_t elements, size; /* of a block; the size is in bytes */
  int bits;
  glnn_scaling scaling;
  void (*split)(const uint8_t *block, uint8_t *codes, uint8_t *scales);
  void (*encode)(const float *values, uint8_t *block); /* NULL for a format that is only read */
  bool is_nonlinear;                                   /* a code stands for one of 16 levels, which crowd around zero */
} glnn_block_format;

extern const glnn_block_format glnn_block_formats[]; /* ends with a NULL name */
extern const char *const glnn_scaling_names[];

const glnn_block_format *glnn_block_format_find(const char *name);

/* From the bytes of whole blocks to three planes in a row: a byte for each of their codes, the first 16 bytes or fewer
 * of each block's scales, and the rest of those. */
bool glnn_blocks_split(glnn_array *result, const glnn_array *bytes, const glnn_block_format *format, glnn_error *error);

/* From the bytes of whole blocks to a row of float32 for each. */
bool glnn_blocks_decode(glnn_array *result, const glnn_array *bytes, const glnn_block_format *format,
                        glnn_error *error);

/* From numbers to the bytes of their blocks. */
bool glnn_blocks_encode(glnn_array *result, const glnn_array *values, const glnn_block_format *format,
                        glnn_error *error);

/* Takes `bits` bits (1, 2 or 4) of each byte, from bit `shift` up, and packs them with the first one lowest. */
bool glnn_pack_bits(glnn_array *result, const glnn_array *bytes, int shift, int bits, glnn_error *error);

/* The same part of each row of a matrix, and the 32-bit words that a row's part is padded to with zeros. */
typedef struct {
  glnn_array array;
  size_t words;
} glnn_plane;

/* Joins the planes of one or more rows, and interleaves each four rows word by word. Missing rows are zeros. */
bool glnn_interleave_planes(glnn_array *result, const glnn_plane *planes, size_t count, size_t rows, glnn_error *error);

#endif
