/* Plain uniforms: their types, and their values as 32-bit words. */
#ifndef GLNN_GL_UNIFORM_H
#define GLNN_GL_UNIFORM_H

#include <stdbool.h>

#include "gl/format.h"

typedef union {
  GLfloat real;
  GLint whole;
  GLuint natural;
} glnn_word;

typedef struct {
  const char *name;
  GLenum type;
  glnn_scalar scalar;
  size_t columns, rows; /* a vector is one column */
} glnn_uniform_type;

typedef struct {
  char *name;
  const glnn_uniform_type *type;
  GLint location;
  size_t count;
  bool trimmed;        /* an array that the driver may have shortened to the part in use */
  bool packed;         /* a part of the program's `pack`, with no location of its own */
  size_t first, words; /* its place among the program's values */
} glnn_uniform;

/* NULL for a sampler, an image or the like. */
const glnn_uniform_type *glnn_uniform_type_of(GLenum type);

const glnn_uniform_type *glnn_uniform_type_named(const char *name, size_t length);

/* False if an integer type cannot hold `number` exactly. */
bool glnn_word_from_number(glnn_scalar scalar, double number, glnn_word *word);

/* Inside a call, with its program in use. */
void glnn_uniform_upload(const glnn_uniform *uniform, const glnn_word *values);

#endif
