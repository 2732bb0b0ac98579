/* What an application may do around a Lua state, and Lua cannot: threads, lua_close, fork, raw memory. */
#include <lualib.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#ifdef _WIN32
#include <windows.h>
#else
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "bindings/support.h"
#include "platform/thread.h"

enum { MAX_THREADS = 8 };

typedef struct {
  const char *source;
  lua_State *state;
  char result[256];
} job;

/* Under Wine, glnn comes from a bundle. */
static lua_State *new_state(void) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  (void)luaL_dostring(L, "local bundle = os.getenv 'GLNN_BUNDLE' if bundle then dofile(bundle .. '/glnn.lua') end");
  return L;
}

static void run_job(void *argument) {
  job *work = argument;
  lua_State *L = work->state;
  if (luaL_loadstring(L, work->source) == 0) lua_pcall(L, 0, 1, 0);
  snprintf(work->result, sizeof work->result, "%s", lua_isstring(L, -1) ? lua_tostring(L, -1) : "no result");
  lua_pop(L, 1);
}

/* process.threads(count, source, ...): runs each source in turn in `count` new states at once, every time on new
 * threads, and then closes the states. Returns the results, or errors, of the last. */
static int threads(lua_State *L) {
  int count = (int)luaL_checkinteger(L, 1), sources = lua_gettop(L);
  luaL_argcheck(L, count >= 1 && count <= MAX_THREADS, 1, "out of range");
  job jobs[MAX_THREADS] = {0};
  glnn_thread handles[MAX_THREADS];
  for (int i = 0; i < count; i++) jobs[i].state = new_state();
  for (int source = 2; source <= sources; source++) {
    for (int i = 0; i < count; i++) jobs[i].source = luaL_checkstring(L, source);
    for (int i = 0; i < count; i++) handles[i] = (glnn_thread){.run = run_job, .data = &jobs[i]};
    for (int i = 0; i < count; i++) glnn_thread_start(&handles[i]);
    for (int i = 0; i < count; i++) glnn_thread_join(&handles[i]);
  }
  for (int i = 0; i < count; i++) {
    lua_close(jobs[i].state);
    lua_pushstring(L, jobs[i].result);
  }
  return count;
}

/* process.fork(action): whether `action` returns true in a child process, within five seconds. */
static int run_forked(lua_State *L) {
#ifdef _WIN32
  return luaL_error(L, "Windows has no fork");
#else
  lua_settop(L, 1);
  pid_t child = fork();
  if (child == 0) {
    alarm(5);
    _exit(lua_pcall(L, 0, 1, 0) == 0 && lua_toboolean(L, -1) ? 0 : 1);
  }
  int status = 1;
  lua_pushboolean(L, child > 0 && waitpid(child, &status, 0) == child && status == 0);
  return 1;
#endif
}

/* process.cpu_time(): what os.clock gives everywhere but on Windows. */
static int cpu_time(lua_State *L) {
#ifdef _WIN32
  FILETIME unused, user;
  GetProcessTimes(GetCurrentProcess(), &unused, &unused, &unused, &user);
  lua_pushnumber(L, (user.dwHighDateTime * 0x1p32 + user.dwLowDateTime) * 1e-7);
#else
  lua_pushnumber(L, (double)clock() / CLOCKS_PER_SEC);
#endif
  return 1;
}

static int peek(lua_State *L) {
  lua_pushlstring(L, lua_touserdata(L, 1), (size_t)luaL_checkinteger(L, 2));
  return 1;
}

static int poke(lua_State *L) {
  size_t size = 0;
  const char *bytes = luaL_checklstring(L, 2, &size);
  memcpy(lua_touserdata(L, 1), bytes, size);
  return 0;
}

static int data_pointer(lua_State *L) {
  lua_pushlightuserdata(L, lua_touserdata(L, 1));
  return 1;
}

static int data_size(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)lua_rawlen(L, 1));
  return 1;
}

/* process.data(bytes): a userdata that answers as LÖVE's Data objects do. */
static int data(lua_State *L) {
  static const luaL_Reg methods[] = {{"getPointer", data_pointer}, {"getSize", data_size}, {NULL, NULL}};
  size_t size = 0;
  const char *bytes = luaL_checklstring(L, 1, &size);
  memcpy(lua_newuserdata(L, size), bytes, size);
  luaL_newlib(L, methods);
  lua_setmetatable(L, -2);
  return 1;
}

/* process.descriptor(file): the descriptor under one of Lua's files, which begin with their stream everywhere. */
static int descriptor(lua_State *L) {
  lua_pushinteger(L, fileno(*(FILE **)luaL_checkudata(L, 1, LUA_FILEHANDLE)));
  return 1;
}

GLNN_EXPORT int luaopen_spec_double_process(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"threads", threads},   {"fork", run_forked},       {"peek", peek}, {"poke", poke}, {"data", data},
      {"cpu_time", cpu_time}, {"descriptor", descriptor}, {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
