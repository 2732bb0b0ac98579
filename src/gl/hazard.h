/* Memory barriers, derived from what shaders read and write. Time is counted in dispatches: a use needs its barrier
 * bit if the access that it must follow is later than the last barrier with that bit. */
#ifndef GLNN_GL_HAZARD_H
#define GLNN_GL_HAZARD_H

#include <stdbool.h>
#include <stdint.h>

#include "gl/api.h"

typedef enum {
  GLNN_USE_STORAGE,
  GLNN_USE_UNIFORM_BLOCK,
  GLNN_USE_SAMPLER,
  GLNN_USE_IMAGE,
  GLNN_USE_TEXELS, /* a buffer, as an image */
  GLNN_USE_BUFFER_UPDATE,
  GLNN_USE_TEXTURE_UPDATE,
  GLNN_USE_COUNT
} glnn_use;

static inline bool glnn_use_is_image(glnn_use use) { return use == GLNN_USE_IMAGE || use == GLNN_USE_TEXELS; }

/* When a shader last wrote a buffer or texture, and when one last used it at all. */
typedef struct {
  uint64_t written, used;
} glnn_history;

enum { GLNN_HISTORIES = 1021 };

typedef struct {
  /* For buffers and for textures, by GL name, so that two handles on one object agree. A collision costs a barrier. */
  glnn_history histories[2][GLNN_HISTORIES];
  uint64_t now, last_write, last_host_turn, published;
  uint64_t barriers[GLNN_USE_COUNT];
  GLbitfield due;
} glnn_hazards;

/* Notes the barrier, if any, that this use must wait behind. */
void glnn_hazards_expect(glnn_hazards *hazards, GLuint name, glnn_use use, bool shader_writes);

/* Issues the barriers noted so far. What is recorded from here on comes after them. */
void glnn_hazards_resolve(glnn_hazards *hazards);

void glnn_hazards_record(glnn_hazards *hazards, GLuint name, glnn_use use, bool writes);

/* Both steps, for a transfer that is not a shader's. */
void glnn_hazards_await(glnn_hazards *hazards, GLuint name, glnn_use use);

/* Notes that the host may have done anything to anything. */
void glnn_hazards_host_ran(glnn_hazards *hazards);

/* Makes all that shaders wrote visible to every use, for a reader that glnn cannot watch. */
void glnn_hazards_publish(glnn_hazards *hazards);

#endif
