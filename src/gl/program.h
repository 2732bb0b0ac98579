/* Compute programs, with what they take. */
#ifndef GLNN_GL_PROGRAM_H
#define GLNN_GL_PROGRAM_H

#include "gl/context.h"
#include "gl/uniform.h"

/* A block, sampler or image. */
typedef struct {
  char *name;
  glnn_use use;
  GLuint unit;
  GLenum access;             /* GL_READ_ONLY, GL_WRITE_ONLY or GL_READ_WRITE */
  size_t size;               /* a block's least size */
  GLenum target;             /* a sampler's or image's */
  glnn_scalar scalar;        /* likewise */
  const glnn_format *format; /* an image's, where known */
} glnn_slot;

/* A driver's own binary, which must be intact and from this driver. */
typedef struct {
  GLenum format;
  const void *bytes;
  size_t size;
} glnn_native_binary;

typedef struct {
  glnn_object object;
  GLuint name;
  char *source;
  glnn_native_binary binary; /* in the object's backup */
  GLint group_size[3];
  size_t slot_count, uniform_count, words;
  glnn_slot *slots;
  glnn_uniform *uniforms;
  glnn_uniform pack; /* see packing.h */
  /* Each has `words` entries: the values for dispatches without their own, those that GL holds, and room to build one.
   */
  glnn_word *defaults, *loaded, *draft;
} glnn_program;

/* Loads `binary` if there is one and the driver takes it, and otherwise compiles `source`. */
glnn_program *glnn_program_create(glnn_context *context, const char *source, size_t size,
                                  const glnn_native_binary *binary, glnn_error *error);

/* These fail on a name that the shader does not declare. One that the driver optimised away gives NULL, so that what
 * works on one driver works on all. */
bool glnn_program_find_uniform(const glnn_program *program, const char *name, const glnn_uniform **uniform,
                               glnn_error *error);
bool glnn_program_find_slot(const glnn_program *program, const char *name, const glnn_slot **slot, glnn_error *error);

/* What GLSL calls it, for messages. */
const char *glnn_slot_kind(const glnn_slot *slot);

#endif
