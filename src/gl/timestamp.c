#include "gl/timestamp.h"

#include <math.h>

enum { QUERY_BUFFER = 0x9192, QUERY_BUFFER_BINDING = 0x9193 }; /* desktop GL only */

static void destroy(glnn_object *object, bool current) {
  if (current) glDeleteQueries(1, &((glnn_timestamp *)object)->query);
}

static const glnn_class timestamp_class = {.size = sizeof(glnn_timestamp), .tally = GLNN_OTHER, .destroy = destroy};

/* ES sets a flag when its clock has been disturbed, as by a change of power state, and clears it on being asked. */
static size_t count_disjoints(glnn_context *context) {
  if (!context->features.desktop && glnn_get_integer(GL_GPU_DISJOINT_EXT) != 0) context->disjoints++;
  return context->disjoints;
}

static bool insert(glnn_timestamp *timestamp) {
  timestamp->disjoints = count_disjoints(timestamp->object.context);
  timestamp->queued = glnn_clock();
  glGenQueries(1, &timestamp->query);
  (timestamp->object.context->features.desktop ? glQueryCounter : glQueryCounterEXT)(timestamp->query,
                                                                                     GL_TIMESTAMP_EXT);
  return true;
}

glnn_timestamp *glnn_timestamp_create(glnn_context *context, glnn_error *error) {
  if (context->features.timestamp_bits == 0) {
    glnn_fail(error, "unsupported timestamp: the device has no timer queries");
    return NULL;
  }
  glnn_timestamp *timestamp = glnn_object_create(context, &timestamp_class, 0, error);
  if (timestamp == NULL) return NULL;
  return glnn_object_keep_if(
      glnn_context_enter(context, error) && glnn_context_leave(context, insert(timestamp), error), timestamp);
}

static GLuint64 ask(const glnn_timestamp *timestamp, GLenum name) {
  GLuint64 value = 0;
  bool desktop = timestamp->object.context->features.desktop;
  (desktop ? glGetQueryObjectui64v : glGetQueryObjectui64vEXT)(timestamp->query, name, &value);
  return value;
}

/* A short counter wraps around, and so one that steps back seems to leap ahead. The host's clock shows that up. */
static double measure(const glnn_timestamp *later, const glnn_timestamp *earlier) {
  static const double CLOCK_TOLERANCE = 1.1;
  glnn_context *context = later->object.context;
  GLuint64 counter_mask = UINT64_MAX >> (64 - context->features.timestamp_bits);
  GLuint64 end = ask(later, GL_QUERY_RESULT);
  double seconds = 1e-9 * (double)((end - ask(earlier, GL_QUERY_RESULT)) & counter_mask);
  bool is_possible = seconds <= CLOCK_TOLERANCE * (glnn_clock() - earlier->queued);
  return count_disjoints(context) == earlier->disjoints && is_possible ? seconds : 0;
}

bool glnn_timestamp_since(glnn_timestamp *later, glnn_timestamp *earlier, bool waits, double *seconds,
                          glnn_error *error) {
  glnn_context *context = later->object.context;
  if (earlier->object.context != context) return glnn_fail(error, "the earlier timestamp belongs to another context");
  if (!glnn_context_enter(context, error)) return false;
  if (later->object.absent || earlier->object.absent) {
    *seconds = 0; /* the measurement went with the old context */
    return glnn_context_leave(context, true, error);
  }
  /* A desktop host's query buffer would receive the results. */
  bool may_be_bound = context->state.borrowed && glnn_features_have(&context->features, "GL_ARB_query_buffer_object");
  GLuint query_buffer = may_be_bound ? (GLuint)glnn_get_integer(QUERY_BUFFER_BINDING) : 0;
  if (query_buffer != 0) glBindBuffer(QUERY_BUFFER, 0);
  *seconds = NAN;
  if (waits || (ask(later, GL_QUERY_RESULT_AVAILABLE) && ask(earlier, GL_QUERY_RESULT_AVAILABLE))) {
    *seconds = measure(later, earlier);
    context->waited = waits;
  }
  if (query_buffer != 0) glBindBuffer(QUERY_BUFFER, query_buffer);
  return glnn_context_leave(context, true, error);
}
