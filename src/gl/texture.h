/* Immutable 2-D and 3-D textures of one level. */
#ifndef GLNN_GL_TEXTURE_H
#define GLNN_GL_TEXTURE_H

#include "gl/context.h"

typedef struct {
  GLint width, height, depth; /* a depth of 0 means 2-D */
  const glnn_format *format;
  bool linear;
} glnn_texture_shape;

typedef struct glnn_texture {
  glnn_object object;
  glnn_texture_shape shape;
  GLuint name;
  GLenum target;
  bool immutable, borrowed;
  bool unsized;                  /* the host left the choice of its format to the driver */
  struct glnn_texture *stand_in; /* see gl/image.h */
} glnn_texture;

/* Zero-filled if `cleared`. */
glnn_texture *glnn_texture_create(glnn_context *context, const glnn_texture_shape *shape, bool cleared,
                                  glnn_error *error);

/* Borrows a texture of the host's. Whatever `expected` gives must be true of it; a 3-D one needs its depth. */
glnn_texture *glnn_texture_wrap(glnn_context *context, GLuint name, const glnn_texture_shape *expected,
                                glnn_error *error);

/* Points a borrowed texture at another of the same size and format, as when the host has made it again. */
bool glnn_texture_rewrap(glnn_texture *texture, GLuint name, glnn_error *error);

/* The name of the 2-D texture on the active unit of the host's current context, or 0. */
GLuint glnn_texture_of_host(void);

/* The size of all its texels, tightly packed: rows, then slices. */
size_t glnn_texture_bytes(const glnn_texture_shape *shape);

bool glnn_texture_write(glnn_texture *texture, size_t size, const void *bytes, glnn_error *error);
bool glnn_texture_write_run(glnn_texture *texture, size_t offset, size_t size, const void *bytes, glnn_error *error);
bool glnn_texture_read(glnn_texture *texture, void *bytes, glnn_error *error);

/* Inside a call: whether a borrowed texture is still there. Binding a deleted name would make a new, black one. */
bool glnn_texture_check_exists(glnn_texture *texture, glnn_error *error);

/* Inside a call: binds it for sampling. */
void glnn_texture_bind(const glnn_texture *texture, GLuint unit);

bool glnn_texture_check_size(const glnn_limits *limits, const glnn_texture_shape *shape, glnn_error *error);
bool glnn_texture_is_filterable(const glnn_features *features, const glnn_format *format);

#endif
