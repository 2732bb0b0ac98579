/* Timestamps: when the device finished the work queued before each. Unlike a query of elapsed time, one cannot collide
 * with a host's own. */
#ifndef GLNN_GL_TIMESTAMP_H
#define GLNN_GL_TIMESTAMP_H

#include "gl/context.h"

typedef struct {
  glnn_object object;
  GLuint query;
  double queued;    /* on the host's clock */
  size_t disjoints; /* the context's count, then */
} glnn_timestamp;

glnn_timestamp *glnn_timestamp_create(glnn_context *context, glnn_error *error);

/* The time between two of one context. Unless `waits`, it is NaN while the device has not reached the later one.
 * It is 0 if the timing is void: the driver says so, the context was replaced, or no such time can have passed. */
bool glnn_timestamp_since(glnn_timestamp *later, glnn_timestamp *earlier, bool waits, double *seconds,
                          glnn_error *error);

#endif
