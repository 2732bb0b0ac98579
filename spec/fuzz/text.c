/* A libFuzzer target for the function of text.lua that FUZZED_READER names. */
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

#include "bindings/support.h"

enum { COUNTERS = 1 << 16 };

int luaopen_glnn_tokens(lua_State *L);

/* Most of these parsers are Lua, so the lines that run count as coverage too. */
__attribute__((section("__libfuzzer_extra_counters"))) static uint8_t counters[COUNTERS];

static void count_line(lua_State *L, lua_Debug *frame) {
  lua_getinfo(L, "S", frame);
  counters[((uintptr_t)frame->source * 31 + (uintptr_t)frame->currentline) % COUNTERS]++;
}

static void check(lua_State *L, int status) {
  if (status == 0) return;
  fprintf(stderr, "%s\n", lua_tostring(L, -1));
  abort();
}

/* Leaves the target on the stack. */
static lua_State *start(void) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  check(L, luaL_loadfile(L, "spec/fuzz/text.lua"));
  lua_pushcfunction(L, luaopen_glnn_tokens);
  check(L, lua_pcall(L, 1, 1, 0));
  lua_getfield(L, -1, FUZZED_READER);
  lua_sethook(L, count_line, LUA_MASKLINE, 0);
  return L;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static lua_State *L;
  if (L == NULL) L = start();
  lua_pushvalue(L, -1);
  lua_pushlstring(L, (const char *)data, size);
  check(L, lua_pcall(L, 1, 0, 0));
  return 0;
}
