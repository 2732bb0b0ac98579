/* A run of bytes that grows. It starts zeroed. */
#ifndef GLNN_STORE_BYTES_H
#define GLNN_STORE_BYTES_H

#include <stddef.h>
#include <stdint.h>

#include "error.h"

typedef struct {
  uint8_t *data;
  size_t size, capacity;
} glnn_bytes;

/* Makes room for `more` bytes beyond the size, refusing to pass what a Lua string holds. */
bool glnn_bytes_reserve(glnn_bytes *bytes, uint64_t more, glnn_error *error);
bool glnn_bytes_append(glnn_bytes *bytes, const void *data, size_t size, glnn_error *error);

/* Appends formatted text. A zero byte follows it, beyond the size. */
bool glnn_bytes_print(glnn_bytes *bytes, glnn_error *error, const char *format, ...) GLNN_PRINTF(3, 4);

void glnn_bytes_free(glnn_bytes *bytes);

#endif
