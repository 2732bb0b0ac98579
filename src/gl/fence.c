#include "gl/fence.h"

static void destroy(glnn_object *object, bool current) {
  if (current) glDeleteSync(((glnn_fence *)object)->sync);
}

static const glnn_class fence_class = {.size = sizeof(glnn_fence), .tally = GLNN_OTHER, .destroy = destroy};

static bool insert(glnn_fence *fence, glnn_error *error) {
  glnn_context_prepare_wait(fence->object.context);
  fence->sync = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
  glnn_context_flush(fence->object.context); /* or polling might never see it pass */
  return fence->sync != NULL || glnn_fail(error, "the driver refuses a fence");
}

glnn_fence *glnn_fence_create(glnn_context *context, glnn_error *error) {
  glnn_fence *fence = glnn_object_create(context, &fence_class, 0, error);
  if (fence == NULL) return NULL;
  return glnn_object_keep_if(
      glnn_context_enter(context, error) && glnn_context_leave(context, insert(fence, error), error), fence);
}

/* A second at a time, so that a reset ends the wait. */
static bool await(glnn_fence *fence, double seconds, bool *done, glnn_error *error) {
  glnn_context *context = fence->object.context;
  *done = fence->object.absent; /* its work went with the old context */
  if (*done) return true;
  double deadline = glnn_clock() + seconds;
  do {
    GLenum status = glClientWaitSync(fence->sync, 0, (GLuint64)((seconds < 1 ? seconds : 1) * 1e9));
    context->waited = true;
    if (!glnn_context_check(context, error)) return false;
    if (status == GL_WAIT_FAILED) return glnn_fail(error, "the driver cannot wait for a fence");
    *done = status != GL_TIMEOUT_EXPIRED;
    seconds = deadline - glnn_clock();
  } while (!*done && seconds > 0);
  return true;
}

bool glnn_fence_wait(glnn_fence *fence, double seconds, bool *done, glnn_error *error) {
  glnn_context *context = fence->object.context;
  return glnn_context_enter(context, error) && glnn_context_leave(context, await(fence, seconds, done, error), error);
}
