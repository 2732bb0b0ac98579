/* Buffers, for storage and uniform blocks, and views of their ranges. */
#ifndef GLNN_GL_BUFFER_H
#define GLNN_GL_BUFFER_H

#include "gl/context.h"

#define GLNN_PERSISTENT (GL_MAP_PERSISTENT_BIT_EXT | GL_MAP_COHERENT_BIT_EXT)

typedef struct glnn_buffer glnn_buffer;
struct glnn_buffer {
  glnn_object object;
  glnn_buffer *store; /* itself, or the buffer that it is a view of */
  size_t offset, size;
  size_t reach; /* how much a shader sees: the size, and in a whole buffer of ours the padding to 16 bytes */
  /* The rest is set only in a store. */
  GLuint name;
  bool external;     /* made by someone else, so transfers that cannot use a mapping go through a copy */
  GLbitfield access; /* GL_MAP_READ_BIT and GL_MAP_WRITE_BIT: the transfers for which it can stay mapped */
  char *mapping;     /* made on first use */
};

typedef struct {
  bool mapped;    /* asks for a persistent mapping, where the driver has them */
  bool uncleared; /* leaves its contents to the driver */
} glnn_buffer_options;

/* Zero-filled if `bytes` is NULL. */
glnn_buffer *glnn_buffer_create(glnn_context *context, size_t size, const void *bytes, glnn_buffer_options options,
                                glnn_error *error);

/* Borrows a buffer of the host's: its first `size` bytes, or all if that is SIZE_MAX. */
glnn_buffer *glnn_buffer_wrap(glnn_context *context, GLuint name, size_t size, glnn_error *error);

glnn_buffer *glnn_buffer_view(glnn_buffer *buffer, size_t offset, size_t size, glnn_error *error);

/* Its first byte in host memory, or NULL if it is not persistent. */
bool glnn_buffer_pointer(glnn_buffer *buffer, void **pointer, glnn_error *error);

bool glnn_buffer_check_range(const glnn_buffer *buffer, size_t offset, size_t size, glnn_error *error);
bool glnn_buffer_write(glnn_buffer *buffer, size_t offset, size_t size, const void *bytes, glnn_error *error);
bool glnn_buffer_read(glnn_buffer *buffer, size_t offset, size_t size, void *bytes, glnn_error *error);
bool glnn_buffer_fill(glnn_buffer *buffer, size_t offset, size_t size, const void *pattern, size_t pattern_size,
                      glnn_error *error);
bool glnn_buffer_copy(glnn_buffer *target, size_t to, glnn_buffer *source, size_t from, size_t size, glnn_error *error);

/* Inside a call: whether a borrowed buffer is still there. An absent one of ours is restored. */
bool glnn_buffer_check_exists(const glnn_buffer *buffer, glnn_error *error);

/* Inside a call: a new GL buffer bound to `target`, which the caller deletes. */
GLuint glnn_buffer_scratch(glnn_context *context, GLenum target, size_t size, const void *bytes);

/* Inside a call: copies out part of the buffer that is bound to `target`. */
bool glnn_buffer_download(glnn_context *context, GLenum target, size_t offset, size_t size, void *bytes,
                          glnn_error *error);

#endif
