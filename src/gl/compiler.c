#include "gl/compiler.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "gl/binary.h"
#include "platform/thread.h"

enum { TEXTURE_CUBE_MAP_SEAMLESS = 0x884F }; /* desktop GL only */

typedef enum { STARTING, IDLE, BUSY, FAILED } phase;

/* The two threads' contexts share nothing, since some drivers, such as Chromium's ANGLE, do not lock what is shared.
 * The shader and its binary belong to the worker while the phase is BUSY, and to the caller otherwise. */
struct glnn_compiler {
  glnn_object object;
  glnn_native native;
  bool minimum, seamless, has_thread;
  glnn_thread thread;
  glnn_condition changed;
  glnn_mutex lock; /* of the next two */
  phase phase;
  bool stopping;
  char *source, *binary;
  size_t source_size, binary_size, hint_count;
  int rehearsals;
  glnn_texture_hint hints[2 * GLNN_MAX_UNITS];
};

/* A first dispatch that takes longer than this has missed the driver's cache. */
static const double CACHED_SECONDS = 0.012, PAUSE_SECONDS = 0.01;
enum { MOST_REHEARSALS = 4 };

/* Each thread maps a heap, a stack and a context, and Mesa crashes where it cannot. Several may start at once, and the
 * model needs room too. */
enum { THREADS_MEGABYTES = 2048 };

static atomic_int busy_workers;

static void pause_briefly(void) {
  static glnn_mutex lock;
  static glnn_condition never;
  glnn_lock(&lock);
  glnn_condition_wait(&never, &lock, PAUSE_SECONDS);
  glnn_unlock(&lock);
}

/* The process must not tear the driver down under a worker. */
static void wait_for_workers(void) {
  while (atomic_load(&busy_workers) > 0 && !glnn_process_is_forked()) pause_briefly();
}

static void set_phase(glnn_compiler *compiler, phase next) {
  glnn_lock(&compiler->lock);
  atomic_fetch_add(&busy_workers, (next == BUSY) - (compiler->phase == BUSY));
  compiler->phase = next;
  glnn_condition_wake_all(&compiler->changed);
  glnn_unlock(&compiler->lock);
}

/* Gives the phase that follows. */
static phase wait_while(glnn_compiler *compiler, phase passing) {
  glnn_lock(&compiler->lock);
  while (compiler->phase == passing && !compiler->stopping)
    glnn_condition_wait(&compiler->changed, &compiler->lock, INFINITY);
  phase next = compiler->stopping ? FAILED : compiler->phase;
  glnn_unlock(&compiler->lock);
  return next;
}

static void build_binary(glnn_compiler *compiler, glnn_context *context) {
  glnn_error ignored; /* the caller's thread compiles the source again, and reports what is wrong */
  size_t size = 0;
  glnn_program *program = glnn_program_create(context, compiler->source, compiler->source_size, NULL, &ignored);
  char *binary = program != NULL && glnn_binary_measure(program, &size, &ignored) && size > 0 ? malloc(size) : NULL;
  if (binary != NULL && glnn_binary_save(program, binary, &size, &ignored)) {
    compiler->binary = binary;
    compiler->binary_size = size;
  } else {
    free(binary);
  }
  glnn_object_release(program);
}

/* Does what the caller will do with the binary, and tells whether that was slow. */
static bool rehearse(const glnn_compiler *compiler, glnn_context *context) {
  glnn_error ignored;
  double started = glnn_clock();
  glnn_program *program = glnn_binary_load(context, compiler->binary, compiler->binary_size, &ignored);
  bool warmed = program != NULL && glnn_context_enter(context, &ignored) &&
                glnn_context_leave(context, glnn_program_warm(program, compiler->hints, compiler->hint_count, &ignored),
                                   &ignored);
  glnn_object_release(program);
  return warmed && glnn_clock() - started > CACHED_SECONDS;
}

/* Mesa writes its cache from a thread of its own, so one rehearsal is not sure to be there for the next. */
static void compile(glnn_compiler *compiler, glnn_context *context) {
  build_binary(compiler, context);
  if (compiler->binary == NULL) return;
  for (int done = 1; rehearse(compiler, context) && done < compiler->rehearsals; done++) pause_briefly();
}

static void work(void *argument) {
  glnn_compiler *compiler = argument;
  glnn_error ignored;
  glnn_native none = compiler->native.system->current(); /* asking also readies the system for this thread */
  glnn_context_options options = {.ownership = GLNN_ADOPTED, .minimum = compiler->minimum, .memory_limit = SIZE_MAX};
  bool is_current = glnn_native_switch(&none, &compiler->native);
  glnn_context *context = is_current ? glnn_context_create(&options, &ignored) : NULL;
  if (context != NULL && compiler->seamless) glEnable(TEXTURE_CUBE_MAP_SEAMLESS);
  set_phase(compiler, context != NULL ? IDLE : FAILED);
  while (wait_while(compiler, IDLE) == BUSY) {
    compile(compiler, context);
    set_phase(compiler, IDLE);
  }
  set_phase(compiler, FAILED);
  if (context != NULL) {
    glnn_context_close(context);
    glnn_context_release(context);
  }
  if (is_current) glnn_native_switch(&compiler->native, &none);
}

static void forget_shader(glnn_compiler *compiler) {
  free(compiler->source);
  free(compiler->binary);
  compiler->source = compiler->binary = NULL;
}

/* Waits for the shader in hand, since a driver cannot be interrupted. */
static void destroy(glnn_object *object, bool current) {
  glnn_compiler *compiler = (glnn_compiler *)object;
  if (glnn_process_is_forked()) return; /* the thread stayed with the parent */
  if (compiler->has_thread) {
    glnn_lock(&compiler->lock);
    compiler->stopping = true;
    glnn_condition_wake_all(&compiler->changed);
    glnn_unlock(&compiler->lock);
    glnn_thread_join(&compiler->thread);
  }
  compiler->has_thread = false;
  forget_shader(compiler);
  const glnn_native *native = &compiler->native;
  if (native->context == NULL) return;
  bool is_reachable = current || !native->system->borrows_display || glnn_native_current().display == native->display;
  if (is_reachable) native->system->destroy(native);
}

static const glnn_class compiler_class = {.size = sizeof(glnn_compiler), .tally = GLNN_OTHER, .destroy = destroy};

/* The caller waits while the worker takes its context, so that the two never use the window system at once. */
static bool launch(glnn_compiler *compiler, glnn_error *error) {
  static atomic_flag exit_waits = ATOMIC_FLAG_INIT;
  glnn_native own = glnn_native_current();
  /* llvmpipe's code for any sampler depends on this setting, which LÖVE changes. */
  compiler->seamless = compiler->object.context->features.desktop && glIsEnabled(TEXTURE_CUBE_MAP_SEAMLESS);
  /* A driver may compile otherwise for a robust context. */
  bool robust = compiler->object.context->features.reset_status != NULL &&
                glnn_get_integer(GL_RESET_NOTIFICATION_STRATEGY_EXT) == GL_LOSE_CONTEXT_ON_RESET_EXT;
  if (!own.system->sibling(&own, (glnn_sibling){.robust = robust}, &compiler->native, error)) return false;
  if (!atomic_flag_test_and_set(&exit_waits)) glnn_before_exit(wait_for_workers);
  compiler->thread = (glnn_thread){.run = work, .data = compiler};
  compiler->has_thread = glnn_thread_start(&compiler->thread);
  return (compiler->has_thread && wait_while(compiler, STARTING) == IDLE) ||
         glnn_fail(error, "the compiler's thread cannot start");
}

glnn_compiler *glnn_compiler_create(glnn_context *context, glnn_error *error) {
  if (!context->features.binaries) {
    glnn_fail(error, "unsupported compiling on another thread: the driver has no program binaries");
    return NULL;
  }
  if (context->features.quirks.unsafe_threads) {
    glnn_fail(error, "unsupported compiling on another thread: the driver has the quirk unsafe_threads");
    return NULL;
  }
  if (!glnn_check_address_space(THREADS_MEGABYTES, "compiling on another thread", error)) return NULL;
  glnn_compiler *compiler = glnn_object_create(context, &compiler_class, 0, error);
  if (compiler == NULL) return NULL;
  compiler->minimum = context->features.minimum;
  bool made = glnn_context_enter(context, error) && glnn_context_leave(context, launch(compiler, error), error);
  return glnn_object_keep_if(made, compiler);
}

bool glnn_compiler_is_busy(glnn_compiler *compiler) {
  if (!compiler->has_thread || glnn_process_is_forked()) return false;
  glnn_lock(&compiler->lock);
  bool busy = compiler->phase == BUSY;
  glnn_unlock(&compiler->lock);
  return busy;
}

bool glnn_compiler_start(glnn_compiler *compiler, const char *source, size_t size, const glnn_texture_hint *hints,
                         size_t hint_count, bool hurried, glnn_error *error) {
  if (!compiler->has_thread || glnn_process_is_forked()) return glnn_fail(error, "the compiler has stopped");
  if (glnn_compiler_is_busy(compiler)) return glnn_fail(error, "the compiler is busy");
  if (hint_count > GLNN_COUNT(compiler->hints)) return glnn_fail(error, "a shader cannot have so many textures");
  forget_shader(compiler);
  compiler->source = malloc(size + 1);
  if (compiler->source == NULL) return glnn_fail(error, "out of memory");
  memcpy(compiler->source, source, size);
  memcpy(compiler->hints, hints, hint_count * sizeof *hints);
  compiler->source_size = size;
  compiler->hint_count = hint_count;
  compiler->rehearsals = hurried ? 1 : MOST_REHEARSALS;
  compiler->object.context->stats.compiles++;
  set_phase(compiler, BUSY);
  return true;
}

const void *glnn_compiler_result(glnn_compiler *compiler, size_t *size) {
  if (!compiler->has_thread || glnn_process_is_forked()) return NULL;
  wait_while(compiler, BUSY);
  *size = compiler->binary_size;
  return compiler->binary;
}
