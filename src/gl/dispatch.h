/* A program with all that it needs to run, and lists of such. */
#ifndef GLNN_GL_DISPATCH_H
#define GLNN_GL_DISPATCH_H

#include "gl/program.h"

typedef struct {
  glnn_object object;
  glnn_program *program;
  GLuint groups[3];
  glnn_object **resources; /* a buffer or texture for each slot */
  glnn_word *values;
  GLint *strides;  /* for each uniform: what an int gains with each turn of a repeated run */
  bool *has_value; /* for each uniform; without one, it takes the program's */
  /* See gl/batch.h. */
  double load;
  const glnn_uniform *offset;
} glnn_dispatch;

typedef struct {
  glnn_object object;
  size_t count;
  glnn_dispatch **dispatches;
} glnn_list;

/* It may run once its groups are set and glnn_dispatch_check_bound has passed. */
glnn_dispatch *glnn_dispatch_create(glnn_program *program, glnn_error *error);
bool glnn_dispatch_set_groups(glnn_dispatch *dispatch, const int64_t groups[3], glnn_error *error);
bool glnn_dispatch_check_bound(const glnn_dispatch *dispatch, glnn_error *error);

/* `resource` is a texture if `is_texture`, and a buffer if not. */
bool glnn_dispatch_bind(glnn_dispatch *dispatch, const char *name, glnn_object *resource, bool is_texture,
                        glnn_error *error);
void glnn_dispatch_set(glnn_dispatch *dispatch, const glnn_uniform *uniform, const glnn_word *values);
bool glnn_dispatch_set_stride(glnn_dispatch *dispatch, const char *name, GLint stride, glnn_error *error);

/* Queues `count` dispatches of `context`, `turns` times over, with the barriers that they need. Allocates nothing. */
bool glnn_dispatch_run(glnn_context *context, glnn_dispatch *const *dispatches, size_t count, size_t turns,
                       glnn_error *error);

/* An empty list with room for `capacity` dispatches. */
glnn_list *glnn_list_create(glnn_context *context, size_t capacity, glnn_error *error);
bool glnn_list_append(glnn_list *list, glnn_dispatch *dispatch, glnn_error *error);

#endif
