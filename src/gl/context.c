#include "gl/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gl/device.h"
#include "gl/recovery.h"

static bool fail_lost(glnn_context *context, glnn_error *error) {
  context->lost = true;
  return glnn_fail(error, "the context is lost (the device was reset or removed); %s",
                   context->recovers ? "it recovers once the device is back" : "make a new one");
}

/* Clears the pending errors and gives one. They come in any order, and a lack of memory is the cause of the others.
 * A lost context may report them without end. */
static GLenum take_errors(glnn_context *context) {
  GLenum chosen = glGetError(), code = chosen;
  for (int i = 0; i < 8 && code != GL_NO_ERROR; i++, code = glGetError()) {
    if (code == GL_CONTEXT_LOST_KHR) context->lost = true;
    if (code == GL_OUT_OF_MEMORY) chosen = code;
  }
  return chosen;
}

bool glnn_context_check(glnn_context *context, glnn_error *error) {
  GLenum code = take_errors(context);
  bool ask = (context->waited || code != GL_NO_ERROR) && context->features.reset_status != NULL;
  context->waited = false;
  if (context->lost || (ask && context->features.reset_status() != GL_NO_ERROR)) return fail_lost(context, error);
  if (code == GL_NO_ERROR) return true;
  context->out_of_memory = code == GL_OUT_OF_MEMORY;
  if (context->out_of_memory) return glnn_fail(error, "out of device memory");
  glnn_fail(error, "the driver reports GL error 0x%04X%s", code, context->complaint);
  context->complaint[0] = '\0';
  return false;
}

static bool has_marker(const glnn_context *context) {
  char source[sizeof context->signature] = "";
  if (context->marker != 0 && glIsShader(context->marker))
    glGetShaderSource(context->marker, sizeof source, NULL, source);
  return strcmp(source, context->signature) == 0;
}

static bool enter_adopted(glnn_context *context, glnn_error *error) {
  if (context->previous.context != context->host.context)
    return glnn_fail(error, "the adopted context is not current on this thread, or the host has replaced it");
  take_errors(context); /* the host's, which would pass for ours */
  if (context->lost) return fail_lost(context, error);
  return has_marker(context) || glnn_fail(error, "the host has replaced the adopted context; adopt the new one");
}

/* Switches between sharing contexts, so that the second one's work follows the first one's without the CPU waiting. */
static bool hand_over(const glnn_context *context, const glnn_native *from, const glnn_native *to) {
  GLsync done = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
  glnn_context_flush(context);
  bool switched = glnn_native_switch(from, to);
  if (glIsSync(done)) {
    glWaitSync(done, 0, GL_TIMEOUT_IGNORED);
    glDeleteSync(done);
  }
  return switched;
}

static bool comes_from_host(const glnn_context *context) {
  return context->ownership == GLNN_SHARED && context->previous.context == context->host.context;
}

static bool switch_contexts(const glnn_context *context, const glnn_native *from, const glnn_native *to) {
  return comes_from_host(context) ? hand_over(context, from, to) : glnn_native_switch(from, to);
}

static bool fail_gone(glnn_error *error) {
  return glnn_fail(error, "the context cannot be made current: it is lost, or its display was terminated");
}

static bool enter_own(glnn_context *context, glnn_error *error) {
  if (context->native.context == NULL) return fail_gone(error);
  if (context->native.system->borrows_display && context->previous.display != context->native.display)
    return glnn_fail(error, "a context shared through GLX needs the host's to be current");
  if (switch_contexts(context, &context->previous, &context->native)) {
    if (has_marker(context)) return true;
    /* Either it is lost, or the host terminated the display and its handle has gone to a stranger. */
    glnn_context_check(context, error);
    glnn_native_switch(&context->native, &context->previous);
    if (!context->lost) context->native.context = NULL;
  }
  return context->lost ? fail_lost(context, error) : fail_gone(error);
}

static bool make_current(glnn_context *context, glnn_error *error) {
  if (context->lost) return fail_lost(context, error);
  return (context->ownership == GLNN_ADOPTED ? enter_adopted : enter_own)(context, error);
}

static bool prepare(glnn_context *context, bool minimum, glnn_error *error);

/* Makes our own GL context again after a reset, or takes the one that the host has current now. */
static bool find_replacement(glnn_context *context, glnn_error *error) {
  if (context->ownership == GLNN_ADOPTED) {
    context->host = context->previous;
    return true;
  }
  glnn_native fresh;
  glnn_api api = context->features.desktop ? GLNN_DESKTOP : GLNN_ES;
  if (!glnn_native_create(context->native.display, api, !context->features.minimum, &fresh, error)) return false;
  context->native.system->destroy(&context->native);
  context->native = fresh;
  return true;
}

/* Until it succeeds the context counts as lost, so that the next call tries again. */
static bool recover(glnn_context *context, glnn_error *error) {
  bool is_adopted = context->ownership == GLNN_ADOPTED;
  bool is_possible = is_adopted ? context->previous.context != NULL : context->lost && context->native.context != NULL;
  if (!context->recovers || !is_possible) return false;
  glnn_objects_abandon(context);
  context->marker = 0;
  context->signature[0] = '\0';
  memset(context->samplers, 0, sizeof context->samplers);
  memset(context->readers, 0, sizeof context->readers);
  context->lost = true;
  if (!find_replacement(context, error)) return false;
  context->lost = false;
  bool entered = (!is_adopted || glnn_features_check(context->host.system, error)) && make_current(context, error);
  if (entered) {
    free(context->features.extensions);
    context->features = (glnn_features){.minimum = context->features.minimum, .quirks = context->features.quirks};
  }
  context->lost = !entered || !glnn_context_leave(context, prepare(context, context->features.minimum, error), error);
  if (!context->lost) context->replacements++;
  return !context->lost && make_current(context, error);
}

bool glnn_context_enter(glnn_context *context, glnn_error *error) {
  context->out_of_memory = false;
  if (context->closed) return glnn_fail(error, "context is closed");
  if (!glnn_driver_claim(error)) return false;
  context->previous = glnn_native_current();
  if (!make_current(context, error) && !recover(context, error)) return false;
  if (context->ownership != GLNN_OWN) glnn_hazards_host_ran(&context->hazards);
  glnn_objects_destroy_retired(context, true);
  return true;
}

bool glnn_context_leave(glnn_context *context, bool ok, glnn_error *error) {
  if (context->ownership != GLNN_OWN) glnn_hazards_publish(&context->hazards);
  glnn_state_restore(&context->state);
  glnn_error reported;
  /* A loss or a lack of memory is the cause of whatever else went wrong. */
  if (!glnn_context_check(context, &reported) && (ok || context->lost || context->out_of_memory)) {
    *error = reported;
    ok = false;
  }
  if (context->ownership == GLNN_ADOPTED) return ok;
  if (context->ownership == GLNN_SHARED && !comes_from_host(context)) glFinish();
  if (switch_contexts(context, &context->native, &context->previous)) return ok;
  return glnn_fail(error, "the host's context cannot be made current again");
}

/* Something for a wait to wait for, since leaving a context flushes. */
static void queue_small_copy(glnn_context *context) {
  GLuint buffer = 0;
  glGenBuffers(1, &buffer);
  glnn_bind_buffer(&context->state, GL_COPY_WRITE_BUFFER, buffer);
  glBufferData(GL_COPY_WRITE_BUFFER, 8, "trifling", GL_STREAM_COPY);
  glCopyBufferSubData(GL_COPY_WRITE_BUFFER, GL_COPY_WRITE_BUFFER, 0, 4, 4);
  glDeleteBuffers(1, &buffer);
}

void glnn_context_flush(const glnn_context *context) {
  glFlush();
  if (!context->features.quirks.ignored_flushes) return;
  /* A driver cannot put off work that somebody waits for, however briefly. */
  GLsync done = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
  if (done != NULL) glClientWaitSync(done, GL_SYNC_FLUSH_COMMANDS_BIT, 1);
  glDeleteSync(done);
}

void glnn_context_prepare_wait(glnn_context *context) {
  glnn_hazards_publish(&context->hazards);
  if (context->features.quirks.early_waits) queue_small_copy(context);
}

void glnn_context_wait(glnn_context *context) {
  glnn_context_prepare_wait(context);
  glFinish();
  context->waited = true;
}

bool glnn_context_finish(glnn_context *context, glnn_error *error) {
  if (!glnn_context_enter(context, error)) return false;
  glnn_context_wait(context);
  return glnn_context_leave(context, true, error);
}

static void GL_APIENTRY hear_driver(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length,
                                    const GLchar *message, const void *user) {
  (void)id, (void)length;
  glnn_context *context = (glnn_context *)user;
  if (source == GL_DEBUG_SOURCE_SHADER_COMPILER_KHR || severity == GL_DEBUG_SEVERITY_NOTIFICATION_KHR) return;
  if (type == GL_DEBUG_TYPE_ERROR_KHR) {
    snprintf(context->complaint, sizeof context->complaint, ": %s", message);
  } else if (type != GL_DEBUG_TYPE_PERFORMANCE_KHR) {
    fprintf(stderr, "glnn: driver: %s\n", message);
  }
}

/* Textures are sampled through these, so that a host's own filters and mipmap settings do not matter. */
static void make_samplers(glnn_context *context) {
  static const GLenum wraps[] = {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T, GL_TEXTURE_WRAP_R};
  glGenSamplers(2, context->samplers);
  for (int linear = 0; linear < 2; linear++) {
    GLuint sampler = context->samplers[linear];
    glSamplerParameteri(sampler, GL_TEXTURE_MIN_FILTER, linear ? GL_LINEAR : GL_NEAREST);
    glSamplerParameteri(sampler, GL_TEXTURE_MAG_FILTER, linear ? GL_LINEAR : GL_NEAREST);
    for (size_t i = 0; i < GLNN_COUNT(wraps); i++) glSamplerParameteri(sampler, wraps[i], GL_CLAMP_TO_EDGE);
  }
}

static void make_marker(glnn_context *context) {
  context->marker = glCreateShader(GL_COMPUTE_SHADER);
  if (context->marker == 0) return;
  snprintf(context->signature, sizeof context->signature, "// glnn %p %.0f", (void *)context, glnn_clock() * 1e9);
  glShaderSource(context->marker, 1, (const char *const[]){context->signature}, NULL);
}

static bool prepare(glnn_context *context, bool minimum, glnn_error *error) {
  if (!glnn_features_read(&context->features, minimum, error)) return false;
  context->state.borrowed = context->ownership == GLNN_ADOPTED;
  context->state.desktop = context->features.desktop;
  context->state.has_subroutines = context->features.subroutines;
  make_samplers(context);
  make_marker(context);
  if (context->ownership != GLNN_ADOPTED && context->debug && context->features.debug_callback != NULL) {
    context->features.debug_callback(hear_driver, context);
    glEnable(GL_DEBUG_OUTPUT_KHR);
    glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS_KHR);
  }
  return true;
}

/* Even to share, the host's context has to be as capable as ours, since that takes fences and more from it. */
static bool find_host(glnn_native *host, glnn_error *error) {
  if (!glnn_driver_claim(error)) return false;
  *host = glnn_native_current();
  if (host->context == NULL) return glnn_fail(error, "the host has no context current on this thread");
  return glnn_features_check(host->system, error);
}

bool glnn_context_is_possible(const glnn_context_options *options, glnn_error *error) {
  glnn_device device;
  glnn_native host;
  return options->ownership == GLNN_OWN ? glnn_device_choose(options->device, options->api, &device, error)
                                        : find_host(&host, error);
}

bool glnn_check_address_space(int megabytes, const char *purpose, glnn_error *error) {
  return glnn_address_space_left() >= (int64_t)megabytes << 20 ||
         glnn_fail(error, "out of memory: the process's limit of address space leaves too little for %s", purpose);
}

static bool open_native(glnn_context *context, const glnn_context_options *options, glnn_error *error) {
  if (options->ownership == GLNN_OWN) {
    glnn_device device;
    return glnn_device_choose(options->device, options->api, &device, error) &&
           glnn_native_create(device.display, options->api, !options->minimum, &context->native, error);
  }
  if (!find_host(&context->host, error)) return false;
  return options->ownership == GLNN_ADOPTED ||
         context->host.system->sibling(&context->host, (glnn_sibling){.shares = true}, &context->native, error);
}

glnn_context *glnn_context_create(const glnn_context_options *options, glnn_error *error) {
  glnn_context *context = calloc(1, sizeof *context);
  if (context == NULL) {
    glnn_fail(error, "out of memory");
    return NULL;
  }
  context->references = 1;
  context->ownership = options->ownership;
  context->debug = options->debug;
  context->memory_limit = options->memory_limit;
  if (!open_native(context, options, error)) {
    free(context);
    return NULL;
  }
  if (glnn_context_enter(context, error) &&
      glnn_context_leave(context, prepare(context, options->minimum, error), error)) {
    context->recovers = options->recover;
    return context;
  }
  glnn_context_close(context);
  glnn_context_release(context);
  return NULL;
}

static void delete_helpers(glnn_context *context) {
  if (context->samplers[0] == 0) return; /* refused before any was made, and perhaps too old for these calls */
  glDeleteSamplers(2, context->samplers);
  glDeleteShader(context->marker);
  for (size_t i = 0; i < GLNN_FORMAT_COUNT; i++) {
    glDeleteProgram(context->readers[i][0]);
    glDeleteProgram(context->readers[i][1]);
  }
}

void glnn_context_close(glnn_context *context) {
  if (context->closed) return;
  glnn_error ignored;
  context->recovers = false;
  context->lost = false; /* deleting is harmless after a loss, and frees the driver's records */
  bool current = glnn_context_enter(context, &ignored);
  glnn_objects_destroy_retired(context, current);
  glnn_objects_destroy_live(context, current);
  if (current) {
    delete_helpers(context);
    glnn_context_leave(context, true, &ignored);
  }
  const glnn_native *native = &context->native;
  if (native->context != NULL && (native->system->borrows_display ? current : glnn_driver_claim(&ignored)))
    native->system->destroy(native);
  context->closed = true;
}

void glnn_context_release(glnn_context *context) {
  if (--context->references > 0) return;
  free(context->features.extensions);
  free(context);
}
