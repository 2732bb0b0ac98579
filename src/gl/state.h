/* Every change of GL state goes through here. In a host's context each first notes what it replaces, so that a call
 * pays only for the state that it touches. */
#ifndef GLNN_GL_STATE_H
#define GLNN_GL_STATE_H

#include "gl/features.h"
#include "gl/subroutines.h"

typedef struct glnn_saved glnn_saved;
struct glnn_saved {
  void (*restore)(const glnn_saved *);
  GLenum target;
  GLuint index;
  GLint64 values[6];
};

typedef struct {
  bool borrowed, desktop, has_subroutines;
  glnn_subroutines subroutines;
  size_t count;
  glnn_saved saved[6 * GLNN_MAX_UNITS + 32]; /* six kinds of indexed binding, and the single settings */
} glnn_state;

bool glnn_use_program(glnn_state *state, GLuint program, glnn_error *error);
void glnn_bind_buffer(glnn_state *state, GLenum target, GLuint buffer);
void glnn_bind_range(glnn_state *state, GLenum target, GLuint index, GLuint buffer, size_t offset, size_t size);
void glnn_bind_sampler(glnn_state *state, GLuint unit, GLuint sampler);
void glnn_bind_read_framebuffer(glnn_state *state, GLuint framebuffer);
void glnn_bind_image(glnn_state *state, GLuint unit, GLuint texture, bool layered, GLenum access, GLenum format);

/* Also makes `unit` the active one. */
void glnn_bind_texture(glnn_state *state, GLuint unit, GLenum target, GLuint texture);

/* Makes uploads take tightly packed texels from client memory. */
void glnn_unpack_tightly(glnn_state *state);

void glnn_state_restore(glnn_state *state);

#endif
