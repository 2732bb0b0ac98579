/* Host arrays. Each operation fills a zeroed `result`, whose data the caller frees whether or not it succeeded.
 * Axes count from 0 here, and from 1 in messages. */
#ifndef GLNN_ARRAY_ARRAY_H
#define GLNN_ARRAY_ARRAY_H

#include "array/dtype.h"
#include "error.h"

enum { GLNN_ARRAY_MAX_RANK = 12, GLNN_MAX_OPERANDS = 3 };

/* Just under 2 GiB: the longest string that LuaJIT holds. */
#define GLNN_MAX_BYTES 0x7ffffe00

typedef struct {
  int rank;
  int64_t sizes[GLNN_ARRAY_MAX_RANK];
} glnn_shape;

typedef struct {
  glnn_dtype dtype;
  glnn_shape shape;
  size_t count;
  uint8_t *data; /* in C order, at any alignment; only ever written in a result */
} glnn_array;

typedef struct {
  char text[GLNN_ARRAY_MAX_RANK * 21 + 3];
} glnn_shape_text;

glnn_shape_text glnn_shape_describe(const glnn_shape *shape);

/* The product of the sizes from axis `first` up to, but not, `beyond`. The shape must have been measured. */
size_t glnn_shape_product(const glnn_shape *shape, int first, int beyond);

/* Sets the count from the shape, refusing one that is too large. */
bool glnn_array_measure(glnn_array *array, glnn_error *error);
bool glnn_array_create(glnn_array *result, glnn_dtype dtype, const glnn_shape *shape, glnn_error *error);

static inline size_t glnn_array_item_size(const glnn_array *array) { return glnn_dtypes[array->dtype].size; }
static inline size_t glnn_array_bytes(const glnn_array *array) { return array->count * glnn_array_item_size(array); }

static inline uint8_t *glnn_array_at(const glnn_array *array, size_t index) {
  return array->data + index * glnn_array_item_size(array);
}

/* Loads the elements from `first` on, as many as remain or fit, and returns how many. */
size_t glnn_array_load(const glnn_array *array, size_t first, glnn_chunk *chunk);

/* convert.c */

typedef enum { GLNN_CAST, GLNN_REFUSE_OVERFLOW } glnn_conversion;

bool glnn_array_convert(glnn_array *result, const glnn_array *source, glnn_dtype dtype, glnn_conversion conversion,
                        glnn_error *error);

/* layout.c */

bool glnn_array_view(glnn_array *result, const glnn_array *source, const glnn_shape *shape, const int64_t *strides,
                     int64_t offset, glnn_error *error);
/* `element` is one element of the source's dtype. */
bool glnn_array_pad(glnn_array *result, const glnn_array *source, const glnn_shape *before, const glnn_shape *after,
                    const uint8_t *element, glnn_error *error);
bool glnn_array_concat(glnn_array *result, const glnn_array *parts, size_t count, int axis, glnn_error *error);
bool glnn_array_take(glnn_array *result, const glnn_array *source, const glnn_array *indices, int axis,
                     glnn_error *error);

/* map.c */

typedef void glnn_map_loop(glnn_chunk *operands, size_t count); /* leaves its result in the first operand */

typedef struct {
  const char *name;
  int arity;
  glnn_map_loop *on_reals, *on_integers; /* the second is NULL where integers give fractions */
} glnn_map;

extern const glnn_map glnn_maps[]; /* ends with a NULL name */

const glnn_map *glnn_map_find(const char *name);
bool glnn_array_map(glnn_array *result, const glnn_map *map, glnn_dtype dtype, const glnn_array *operands,
                    glnn_error *error);
bool glnn_array_reduce(glnn_array *result, const char *name, const glnn_array *source, int axis, glnn_error *error);

/* generate.c */

bool glnn_array_arange(glnn_array *result, int64_t count, double start, double step, glnn_dtype dtype,
                       glnn_error *error);
bool glnn_array_random(glnn_array *result, const glnn_shape *shape, bool normal, uint64_t seed, glnn_error *error);

/* select.c */

typedef struct {
  size_t limit; /* for each class */
  float iou_threshold, score_threshold;
  bool has_score_threshold;
} glnn_suppression;

bool glnn_array_nonzero(glnn_array *result, const glnn_array *source, glnn_error *error);
bool glnn_array_suppress(glnn_array *result, const glnn_array *boxes, const glnn_array *scores,
                         const glnn_suppression *options, glnn_error *error);

#endif
