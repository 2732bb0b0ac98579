/* One pass over one file: its memory, its budget and its way out. A failure does not return, and whoever started the
 * pass releases all that it took, so a reader has no error paths. */
#ifndef GLNN_FORMATS_READER_H
#define GLNN_FORMATS_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "error.h"
#include "formats/bounds.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are handed over as the files store them");

#define GLNN_COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct {
  const uint8_t *data;
  size_t size;
} glnn_bytes;

typedef struct {
  const char *subject; /* for messages, such as "ONNX model" */
  glnn_bytes file;
  uint64_t budget; /* bytes that may still be allocated */
  struct glnn_block *blocks;
  void *host; /* belongs to the implementation of output.h */
} glnn_reader;

glnn_reader glnn_reader_start(const char *subject, glnn_bytes file, void *host);
void glnn_reader_release(glnn_reader *reader);

/* Fails because the file breaks its format's rules. */
_Noreturn void glnn_damaged(glnn_reader *reader, const char *format, ...) GLNN_PRINTF(2, 3);

/* Fails because the file may be valid, but is past a limit or needs what we lack. */
_Noreturn void glnn_unsupported(glnn_reader *reader, const char *format, ...) GLNN_PRINTF(2, 3);

_Noreturn void glnn_out_of_memory(glnn_reader *reader);

/* Takes from the budget. */
void glnn_spend(glnn_reader *reader, uint64_t size);

/* Zeroed memory that lasts until the pass ends. */
void *glnn_scratch(glnn_reader *reader, uint64_t size);

/* The same, with a function that is given the memory just before it is freed. */
void *glnn_scratch_guarded(glnn_reader *reader, uint64_t size, void (*release)(void *memory));

/* Formatted text in scratch memory. */
const char *glnn_format(glnn_reader *reader, const char *format, ...) GLNN_PRINTF(2, 3);

/* Text in scratch memory, ending at the first zero byte if there is one. */
const char *glnn_to_text(glnn_reader *reader, glnn_bytes bytes);

glnn_bytes glnn_from_text(const char *text);
glnn_bytes glnn_without_byte_order_mark(glnn_bytes text);

/* Whether `size` bytes at `offset` lie inside `bytes`. */
static inline bool glnn_within(glnn_bytes bytes, uint64_t offset, uint64_t size) {
  return offset <= bytes.size && size <= bytes.size - offset;
}

/* A part of `bytes`. Fails if it is not all there. */
glnn_bytes glnn_slice(glnn_reader *reader, glnn_bytes bytes, uint64_t offset, uint64_t size);

/* A little-endian number of 1 to 8 bytes, or a float of 4 or 8. Each fails if it is not all there. */
uint64_t glnn_unsigned_at(glnn_reader *reader, glnn_bytes bytes, uint64_t offset, size_t width);
int64_t glnn_signed_at(glnn_reader *reader, glnn_bytes bytes, uint64_t offset, size_t width);
double glnn_float_at(glnn_reader *reader, glnn_bytes bytes, uint64_t offset, size_t width);

#endif
