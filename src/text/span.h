/* Bytes to read, and a place to write them. Nothing in this folder allocates: callers lend the memory. */
#ifndef GLNN_TEXT_SPAN_H
#define GLNN_TEXT_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
  const uint8_t *data;
  size_t size;
} glnn_span;

static inline glnn_span glnn_span_part(glnn_span text, size_t start, size_t end) {
  return (glnn_span){text.data + start, end - start};
}

/* Without `data`, it only counts: a first pass finds the size that the second needs. */
typedef struct {
  uint8_t *data;
  size_t size;
} glnn_sink;

static inline void glnn_sink_put(glnn_sink *sink, glnn_span bytes) {
  if (sink->data != NULL) memcpy(sink->data + sink->size, bytes.data, bytes.size);
  sink->size += bytes.size;
}

#endif
