/* Batches: the work that is queued between two flushes. A system resets a device that takes too long over one, and
 * some drivers never say so. So a batch is flushed when it is full, and a dispatch that overfills one is cut. */
#ifndef GLNN_GL_BATCH_H
#define GLNN_GL_BATCH_H

#include "gl/dispatch.h"

/* `load` is one work group's share of a full batch. `offset` may be NULL, or else names an int that the shader adds to
 * its invocations' numbers, which lets the dispatch be cut. Such a shader numbers its groups along x and then y. */
bool glnn_batch_set_load(glnn_dispatch *dispatch, double load, const char *offset, glnn_error *error);

/* Goes through a dispatch's pieces, of which there is usually one. Start with `{.whole = dispatch}`. */
typedef struct {
  const glnn_dispatch *whole;
  glnn_dispatch piece;
  uint64_t groups_done;
} glnn_pieces;

/* Inside a call: makes the next piece, and room for it in the batch. It must be called until it gives false. */
bool glnn_batch_next(glnn_pieces *pieces);

#endif
