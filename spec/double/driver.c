/* A second copy of both modules with a double between them and the driver. The double logs the calls, injects faults,
 * and can pose as other platforms (posix/platform.c). */
#include "driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/fields.h"
#include "bindings/handle.h"
#include "gl/features.h"
#include "platform/native.h"

enum { MAX_CALLS = 1 << 16, MAX_NUMBERS = 16 };

static struct {
  const char *name;
  void *context;
  double numbers[MAX_NUMBERS];
  size_t count;
} calls[MAX_CALLS];
static size_t call_count;

static long allocations_to_fault = -1, heap_blocks;
static bool faults_last, faults_heap, faults_lose, lost, fences_stall, binaries_stale, renamed;
static GLenum injected_error, following_error;

/* Faults of real drivers. The last three leave wrong results, as a driver that does not crash may. */
enum { SOUND, DISJOINT, IGNORED_FLUSHES, UNSAFE_TIMERS, UNSAFE_BINARIES, UNSAFE_THREADS };
static int flaw;
static int64_t clock_step; /* nanoseconds, by which one timestamp is off */
static bool is_submitted, is_corrupted;
static GLuint loaded_program;
static _Thread_local bool is_main_thread;

int double_platform;
const char *double_renderer;

static double_stand_in *stand_ins;

void double_enlist(double_stand_in *stand_in) {
  stand_in->next = stand_ins;
  stand_ins = stand_in;
}

glnn_function double_interpose(const char *name, glnn_function real) {
  for (const double_stand_in *stand_in = stand_ins; stand_in != NULL; stand_in = stand_in->next) {
    if (strcmp(stand_in->name, name) != 0) continue;
    memcpy(stand_in->real, (const void *)&real, sizeof real);
    return stand_in->function;
  }
  return real;
}

void double_log(const char *name, const double *numbers, size_t count) {
  if (call_count == MAX_CALLS) return;
  calls[call_count].name = name;
  calls[call_count].context = glnn_own_system->current().context;
  calls[call_count].count = count < MAX_NUMBERS ? count : MAX_NUMBERS;
  memcpy(calls[call_count].numbers, numbers, calls[call_count].count * sizeof *numbers);
  call_count++;
}

static bool faults(bool heap) {
  if (heap != faults_heap || allocations_to_fault < 0) return false;
  if (allocations_to_fault > 0) return allocations_to_fault--, false;
  if (!faults_last) allocations_to_fault = -1;
  lost = faults_lose;
  /* A driver keeps a flag for each kind of error, and may report a consequence before its cause. */
  if (!heap) injected_error = GL_INVALID_OPERATION, following_error = GL_OUT_OF_MEMORY;
  LOG("fault", heap);
  return true;
}

static void *count_block(void *block) {
  heap_blocks += block != NULL;
  return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
WRAP(void *, malloc, (size_t size)) { return faults(true) ? NULL : count_block(__real_malloc(size)); }
WRAP(void *, calloc, (size_t count, size_t size)) {
  return faults(true) ? NULL : count_block(__real_calloc(count, size));
}
WRAP(char *, strdup, (const char *text)) { return faults(true) ? NULL : count_block(__real_strdup(text)); }

WRAP(void *, realloc, (void *block, size_t size)) {
  if (faults(true)) return NULL;
  heap_blocks += block == NULL;
  return __real_realloc(block, size);
}

static glnn_function (*real_look_up)(const char *name);

static glnn_function look_up(const char *name) { return double_interpose(name, real_look_up(name)); }

WRAP(bool, glnn_gl_load, (glnn_function(*given)(const char *name))) {
  real_look_up = given;
  return __real_glnn_gl_load(look_up);
}

WRAP(void, free, (void *block)) {
  heap_blocks -= block != NULL;
  __real_free(block);
}

STAND_IN(GLenum, glGetError, (void)) {
  LOG("glGetError", 0);
  GLenum injected = lost ? GL_CONTEXT_LOST_KHR : injected_error;
  injected_error = following_error;
  following_error = GL_NO_ERROR;
  return injected != GL_NO_ERROR ? injected : __real_glGetError();
}

#define LOGGED(name, parameters, arguments, ...)                                                                       \
  STAND_IN(void, name, parameters) {                                                                                   \
    __real_##name arguments;                                                                                           \
    LOG(#name, __VA_ARGS__);                                                                                           \
  }

#define ALLOCATING(name, parameters, arguments)                                                                        \
  STAND_IN(void, name, parameters) {                                                                                   \
    if (!faults(false)) __real_##name arguments;                                                                       \
    LOG(#name, 0);                                                                                                     \
  }

/* clang-format off */
LOGGED(glGenBuffers, (GLsizei n, GLuint *names), (n, names), names[0])
LOGGED(glGenTextures, (GLsizei n, GLuint *names), (n, names), names[0])
LOGGED(glGenSamplers, (GLsizei n, GLuint *names), (n, names), names[0])
LOGGED(glDeleteBuffers, (GLsizei n, const GLuint *names), (n, names), names[0])
LOGGED(glDeleteTextures, (GLsizei n, const GLuint *names), (n, names), names[0])
LOGGED(glDeleteSamplers, (GLsizei n, const GLuint *names), (n, names), names[0])
LOGGED(glDeleteProgram, (GLuint name), (name), name)
LOGGED(glDeleteShader, (GLuint name), (name), name)
LOGGED(glDeleteSync, (GLsync sync), (sync), ADDRESS(sync))
LOGGED(glMemoryBarrier, (GLbitfield bits), (bits), bits)
LOGGED(glCopyTexSubImage2D, (GLenum t, GLint l, GLint a, GLint b, GLint x, GLint y, GLsizei w, GLsizei h),
       (t, l, a, b, x, y, w, h), w, h)
LOGGED(glFinish, (void), (), 0)
LOGGED(glFlush, (void), (), 0)
LOGGED(glWaitSync, (GLsync sync, GLbitfield flags, GLuint64 timeout), (sync, flags, timeout), ADDRESS(sync))
LOGGED(glProgramParameteri, (GLuint program, GLenum name, GLint value), (program, name, value), name, value)
LOGGED(glTexParameteri, (GLenum target, GLenum name, GLint value), (target, name, value), name, value)
LOGGED(glUniform4fv, (GLint place, GLsizei count, const GLfloat *values), (place, count, values), count)
LOGGED(glUniform1fv, (GLint place, GLsizei count, const GLfloat *values), (place, count, values), count)
LOGGED(glUniform1iv, (GLint place, GLsizei count, const GLint *values), (place, count, values), count)
LOGGED(glUniform2iv, (GLint place, GLsizei count, const GLint *values), (place, count, values), count)
LOGGED(glUniform4iv, (GLint place, GLsizei count, const GLint *values), (place, count, values), count)
LOGGED(glUseProgram, (GLuint name), (name), name)
LOGGED(glBindBufferRange, (GLenum t, GLuint i, GLuint name, GLintptr at, GLsizeiptr n), (t, i, name, at, n), name)
LOGGED(glCopyBufferSubData, (GLenum a, GLenum b, GLintptr from, GLintptr to, GLsizeiptr n), (a, b, from, to, n), 0)
ALLOCATING(glBufferData, (GLenum target, GLsizeiptr n, const void *data, GLenum usage), (target, n, data, usage))
ALLOCATING(glBufferSubData, (GLenum target, GLintptr at, GLsizeiptr n, const void *data), (target, at, n, data))
ALLOCATING(glTexStorage2D, (GLenum t, GLsizei n, GLenum f, GLsizei w, GLsizei h), (t, n, f, w, h))
ALLOCATING(glTexStorage3D, (GLenum t, GLsizei n, GLenum f, GLsizei w, GLsizei h, GLsizei d), (t, n, f, w, h, d))
ALLOCATING(glTexSubImage2D,
           (GLenum t, GLint level, GLint x, GLint y, GLsizei w, GLsizei h, GLenum f, GLenum type, const void *data),
           (t, level, x, y, w, h, f, type, data))
ALLOCATING(glLinkProgram, (GLuint program), (program))
/* clang-format on */

STAND_IN(void, glDispatchCompute, (GLuint x, GLuint y, GLuint z)) {
  bool is_broken = flaw == UNSAFE_BINARIES && (GLuint)glnn_get_integer(GL_CURRENT_PROGRAM) == loaded_program;
  if (!is_broken && !is_corrupted && !(faults_lose && faults(false))) __real_glDispatchCompute(x, y, z);
  is_corrupted = false;
  LOG("glDispatchCompute", x, y, z);
}

STAND_IN(const GLubyte *, glGetString, (GLenum name)) {
  const char *renderer = renamed ? "another" : double_renderer;
  return name == GL_RENDERER && renderer != NULL ? (const GLubyte *)renderer : __real_glGetString(name);
}

STAND_IN(GLuint, glCreateProgram, (void)) {
  GLuint name = faults(false) ? 0 : __real_glCreateProgram();
  if (name == loaded_program) loaded_program = 0;
  LOG("glCreateProgram", name);
  return name;
}

STAND_IN(GLuint, glCreateShader, (GLenum type)) {
  GLuint name = faults(false) ? 0 : __real_glCreateShader(type);
  LOG("glCreateShader", name);
  return name;
}

STAND_IN(GLsync, glFenceSync, (GLenum condition, GLbitfield flags)) {
  GLsync sync = faults(false) ? NULL : __real_glFenceSync(condition, flags);
  is_submitted = false;
  LOG("glFenceSync", ADDRESS(sync));
  return sync;
}

STAND_IN(GLenum, glClientWaitSync, (GLsync sync, GLbitfield flags, GLuint64 timeout)) {
  is_submitted = is_submitted || flaw != IGNORED_FLUSHES || (flags & GL_SYNC_FLUSH_COMMANDS_BIT) != 0;
  LOG("glClientWaitSync", flags);
  return fences_stall || !is_submitted ? GL_TIMEOUT_EXPIRED : __real_glClientWaitSync(sync, flags, timeout);
}

STAND_IN(void *, glMapBufferRange, (GLenum target, GLintptr offset, GLsizeiptr size, GLbitfield access)) {
  LOG("glMapBufferRange", access);
  return lost || faults(false) ? NULL : __real_glMapBufferRange(target, offset, size, access);
}

STAND_IN(void, glProgramBinary, (GLuint program, GLenum format, const void *bytes, GLsizei size)) {
  LOG("glProgramBinary", size);
  if (!binaries_stale) __real_glProgramBinary(program, format, bytes, size);
  loaded_program = program;
}

STAND_IN(void, glShaderSource, (GLuint shader, GLsizei count, const GLchar *const *texts, const GLint *lengths)) {
  const char *plus = flaw == UNSAFE_THREADS && !is_main_thread ? strstr(texts[0], " + integers") : NULL;
  if (plus == NULL) {
    __real_glShaderSource(shader, count, texts, lengths);
  } else {
    __real_glShaderSource(shader, 3, (const char *const[]){texts[0], " -", plus + 2},
                          (GLint[]){(GLint)(plus - texts[0]), -1, -1});
  }
}

STAND_IN(void, glQueryCounterEXT, (GLuint query, GLenum target)) {
  is_corrupted = flaw == UNSAFE_TIMERS;
  __real_glQueryCounterEXT(query, target);
}

STAND_IN(void, glGetQueryObjectui64vEXT, (GLuint query, GLenum name, GLuint64 *value)) {
  __real_glGetQueryObjectui64vEXT(query, name, value);
  if (name != GL_QUERY_RESULT) return;
  *value += (GLuint64)clock_step;
  clock_step = 0;
}

STAND_IN(void, glGetIntegerv, (GLenum name, GLint *values)) {
  __real_glGetIntegerv(name, values);
  if (name == GL_GPU_DISJOINT_EXT && flaw == DISJOINT) *values = 1;
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* driver.calls(): the calls since it was last asked, each as { name, context, numbers... }. */
static int take_calls(lua_State *L) {
  lua_newtable(L);
  for (size_t i = 0; i < call_count; i++) {
    lua_newtable(L);
    glnn_set_string(L, "name", calls[i].name);
    glnn_set_integer(L, "context", (int64_t)(intptr_t)calls[i].context);
    for (size_t k = 0; k < calls[i].count; k++) {
      lua_pushinteger(L, (lua_Integer)calls[i].numbers[k]);
      lua_rawseti(L, -2, (int)k + 1);
    }
    lua_rawseti(L, -2, (int)i + 1);
  }
  call_count = 0;
  return 1;
}

/* driver.behave{ fault_after, lasting, heap, loses, lost, fences_stall, binaries_stale, flaw, clock_step, renderer,
 * platform }: {} is the real driver. With `loses`, the fault takes the context with it, and may also strike a dispatch.
 */
static int behave(lua_State *L) {
  allocations_to_fault = (long)glnn_whole_option(L, 1, "fault_after", 0, INT32_MAX, -1);
  faults_last = glnn_flag_option(L, 1, "lasting", false);
  faults_heap = glnn_flag_option(L, 1, "heap", false);
  faults_lose = glnn_flag_option(L, 1, "loses", false);
  lost = glnn_flag_option(L, 1, "lost", false);
  fences_stall = glnn_flag_option(L, 1, "fences_stall", false);
  renamed = glnn_choice_option(L, 1, "renderer", "real, another", 0) == 1;
  binaries_stale = glnn_flag_option(L, 1, "binaries_stale", false);
  flaw = glnn_choice_option(L, 1, "flaw",
                            "none, disjoint, ignored_flushes, unsafe_timers, unsafe_binaries, unsafe_threads", SOUND);
  clock_step = glnn_whole_option(L, 1, "clock_step", -INT64_MAX, INT64_MAX, 0);
  is_corrupted = false;
  is_main_thread = true;
  double_renderer = NULL;
  double_platform =
      glnn_choice_option(L, 1, "platform", "real, surfaceless, android, two_devices, old, none, dma_buf", 0);
  return 0;
}

typedef struct {
  lua_Alloc allocate;
  void *data;
  int64_t count, refused;
} rationing;

static bool is_sparing;

static int call_spared(lua_State *L) {
  bool was_sparing = is_sparing;
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  is_sparing = true;
  int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
  is_sparing = was_sparing;
  return status == 0 ? lua_gettop(L) : lua_error(L);
}

/* driver.spare(f): gives a function that calls `f`, whose allocations `starve` leaves alone. */
static int spare(lua_State *L) {
  lua_settop(L, 1);
  lua_pushcclosure(L, call_spared, 1);
  return 1;
}

/* Lua 5.4 collects and asks again, so the next request is refused too. */
static void *ration(void *data, void *block, size_t old_size, size_t size) {
  rationing *state = data;
  bool grows = !is_sparing && size > (block != NULL ? old_size : 0);
  int64_t since = grows ? state->count++ - state->refused : -1;
  return since == 0 || since == 1 ? NULL : state->allocate(state->data, block, old_size, size);
}

/* driver.starve(n, action): calls `action` while Lua's allocation number n fails. Gives how many were asked for, then
 * what pcall would. */
static int starve(lua_State *L) {
  rationing state = {.refused = glnn_check_whole(L, 1, "n", 0, INT32_MAX)};
  lua_settop(L, 2);
  state.allocate = lua_getallocf(L, &state.data);
  lua_setallocf(L, ration, &state);
  int status = lua_pcall(L, 0, 1, 0);
  lua_setallocf(L, state.allocate, state.data);
  lua_pushinteger(L, (lua_Integer)state.count);
  lua_pushboolean(L, status == 0);
  lua_pushvalue(L, 2);
  return 3;
}

static int count_heap_blocks(lua_State *L) {
  lua_pushinteger(L, heap_blocks);
  return 1;
}

GLNN_EXPORT int luaopen_spec_double_driver(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"calls", take_calls},
      {"behave", behave},
      {"starve", starve},
      {"spare", spare},
      {"heap_blocks", count_heap_blocks},
      {"hardware_buffer", double_hardware_buffer},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  glnn_register_handles(L);
  return 1;
}
