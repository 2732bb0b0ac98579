#include "store/bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "array/array.h"

bool glnn_bytes_reserve(glnn_bytes *bytes, uint64_t more, glnn_error *error) {
  if (more > GLNN_MAX_BYTES - bytes->size) return glnn_fail(error, "unsupported size: a file must be under 2 GiB");
  if (bytes->data != NULL && more <= bytes->capacity - bytes->size) return true;
  size_t capacity = bytes->size + (size_t)more + bytes->size / 4 + 256;
  uint8_t *data = realloc(bytes->data, capacity);
  if (data == NULL) return glnn_fail(error, "out of memory for %zu bytes", capacity);
  bytes->data = data;
  bytes->capacity = capacity;
  return true;
}

bool glnn_bytes_append(glnn_bytes *bytes, const void *data, size_t size, glnn_error *error) {
  if (!glnn_bytes_reserve(bytes, size, error)) return false;
  memcpy(bytes->data + bytes->size, data, size);
  bytes->size += size;
  return true;
}

bool glnn_bytes_print(glnn_bytes *bytes, glnn_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  if (!glnn_bytes_reserve(bytes, (uint64_t)length + 1, error)) return false;
  va_start(arguments, format);
  vsnprintf((char *)bytes->data + bytes->size, length + 1, format, arguments);
  va_end(arguments);
  bytes->size += length;
  return true;
}

void glnn_bytes_free(glnn_bytes *bytes) {
  free(bytes->data);
  *bytes = (glnn_bytes){0};
}
