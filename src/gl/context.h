/* A context: our own, one shared with the host's, or the host's itself. */
#ifndef GLNN_GL_CONTEXT_H
#define GLNN_GL_CONTEXT_H

#include "gl/current.h"
#include "gl/features.h"
#include "gl/format.h"
#include "gl/hazard.h"
#include "gl/object.h"
#include "gl/state.h"

typedef enum { GLNN_OWN, GLNN_SHARED, GLNN_ADOPTED } glnn_ownership;

typedef struct {
  glnn_ownership ownership;
  const char *device; /* see glnn_device_choose */
  glnn_api api;
  bool minimum, debug, recover;
  size_t memory_limit;
} glnn_context_options;

typedef struct {
  size_t live[GLNN_TALLY_COUNT], bytes, peak_bytes;
  uint64_t dispatches, compiles, readbacks;
} glnn_stats;

struct glnn_context {
  size_t references; /* its handle's, and one for each live object */
  glnn_ownership ownership;
  bool closed, lost, debug;
  bool recovers;               /* see gl/recovery.h */
  size_t replacements, losses; /* of its GL context, and those of them that took computed contents */
  bool out_of_memory;          /* why the last allocation failed */
  bool waited;                 /* this call waited for the device, so it must learn of a reset */
  glnn_native native, host, previous;
  GLuint marker;      /* a shader that tells this context from a later one at the same address */
  char signature[64]; /* its source */
  glnn_features features;
  glnn_stats stats;
  size_t disjoints;  /* how often the driver has said that its timestamps are void */
  double batch_load; /* see gl/batch.h */
  size_t memory_limit;
  size_t kept_bytes; /* the least that its objects have held since garbage was last collected */
  glnn_object *live, *retired;
  glnn_hazards hazards;
  GLuint samplers[2];                   /* nearest and linear */
  GLuint readers[GLNN_FORMAT_COUNT][2]; /* read-back programs for 2-D and 3-D, made on first use */
  char complaint[512];                  /* the driver's debug message on its last error */
  glnn_state state;
};

/* Whether there is a device or a host's context for these options. If not, `error` says why. */
bool glnn_context_is_possible(const glnn_context_options *options, glnn_error *error);

glnn_context *glnn_context_create(const glnn_context_options *options, glnn_error *error);

/* Destroys all of its objects; their structs live until released. Harmless when repeated. */
void glnn_context_close(glnn_context *context);
void glnn_context_release(glnn_context *context);

/* Every use of GL lies between these two, which do not nest. `enter` makes the context current and carries out queued
 * deletions. `leave` puts back the host's context and state, and returns `ok` unless the driver reported an error. */
bool glnn_context_enter(glnn_context *context, glnn_error *error);
bool glnn_context_leave(glnn_context *context, bool ok, glnn_error *error);

/* Whether the driver has been free of errors, for work that cannot go on after one. */
bool glnn_context_check(glnn_context *context, glnn_error *error);

/* Inside a call: has the device start on all that is queued. */
void glnn_context_flush(const glnn_context *context);

/* Inside a call: makes a fence or wait that comes next cover all that is queued, and its results readable. */
void glnn_context_prepare_wait(glnn_context *context);

/* Waits for all queued work. The first is for use inside a call. */
void glnn_context_wait(glnn_context *context);
bool glnn_context_finish(glnn_context *context, glnn_error *error);

/* Drivers crash where an allocation of their own fails, so work that would meet `ulimit -v` is refused first. */
bool glnn_check_address_space(int megabytes, const char *purpose, glnn_error *error);

#endif
