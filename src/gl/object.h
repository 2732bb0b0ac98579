/* What all of a context's objects share: a count of references, and a deletion that waits for the context. */
#ifndef GLNN_GL_OBJECT_H
#define GLNN_GL_OBJECT_H

#include <stddef.h>

#include "error.h"

/* The largest buffer or texture. Drivers keep sizes in 32 bits, and some wrap around without a word. */
#define GLNN_MAX_ALLOCATION 0x7FFFFFF0

typedef struct glnn_context glnn_context;
typedef struct glnn_object glnn_object;

typedef enum { GLNN_BUFFER, GLNN_TEXTURE, GLNN_PROGRAM, GLNN_OTHER, GLNN_TALLY_COUNT } glnn_tally;

typedef struct {
  size_t size;
  glnn_tally tally;
  /* Lets go of memory and other objects when the last reference goes. It may not call GL. Optional. */
  void (*drop)(glnn_object *object);
  /* Gives back what the driver holds, once. GL may be called only if `current`. Optional. */
  void (*destroy)(glnn_object *object, bool current);
  /* Inside a call: makes the driver's part again, from the backup. Optional; see gl/recovery.h. */
  bool (*restore)(glnn_object *object, glnn_error *error);
  /* Inside a call: reads its contents into `bytes`. Optional. */
  bool (*save)(glnn_object *object, void *bytes, glnn_error *error);
} glnn_class;

typedef enum { GLNN_BACKED_UP, GLNN_COMPUTED, GLNN_LOST } glnn_contents;

struct glnn_object {
  const glnn_class *class;
  glnn_context *context;
  glnn_object *previous, *next;
  size_t references, bytes;
  bool absent;         /* the driver's part went with an earlier GL context */
  bool forgoes_backup; /* its owner can write it again, so it counts as computed */
  glnn_contents contents;
  char *backup; /* NULL stands for zeros */
};

/* A zeroed object of `class->size` bytes with one reference. `bytes` of device memory are counted against it. */
void *glnn_object_create(glnn_context *context, const glnn_class *class, size_t bytes, glnn_error *error);

void *glnn_object_retain(void *object);

/* Never calls GL, so it is safe in a finalizer: the driver's part is queued. NULL is allowed. */
void glnn_object_release(void *object);

/* The usual end of a constructor: the object if `made`, or else NULL, with the object released. */
void *glnn_object_keep_if(bool made, void *object);

/* For the context: destroys what is queued, and at its end what is still alive. */
void glnn_objects_destroy_retired(glnn_context *context, bool current);
void glnn_objects_destroy_live(glnn_context *context, bool current);

#endif
