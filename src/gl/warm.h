/* Some drivers, such as llvmpipe, make a program's machine code only at its first dispatch, and for the kinds of
 * texture that are bound then. Warming takes that wait ahead of time. */
#ifndef GLNN_GL_WARM_H
#define GLNN_GL_WARM_H

#include "gl/program.h"
#include "gl/texture.h"

/* The kind of texture that a sampler or an image will be given. */
typedef struct {
  char name[64];
  glnn_texture_shape shape;
} glnn_texture_hint;

/* Inside a call: dispatches no groups of the program, with stand-ins for its resources. */
bool glnn_program_warm(glnn_program *program, const glnn_texture_hint *hints, size_t hint_count, glnn_error *error);

/* The same, for the resources that a dispatch has, one for each slot. */
bool glnn_program_warm_for(glnn_program *program, glnn_object *const *resources, glnn_error *error);

#endif
