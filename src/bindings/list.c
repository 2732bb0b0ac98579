/* The List userdata: dispatches replayed in one call. */
#include <stdio.h>

#include "bindings/handle.h"
#include "gl/dispatch.h"

static glnn_list *check_list(lua_State *L) { return glnn_check_handle(L, 1, &glnn_list_type); }

static size_t count_keys(lua_State *L, int table) {
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) count++;
  return count;
}

static int context_list(lua_State *L) {
  glnn_check_context(L, 1);
  if (!lua_istable(L, 2)) glnn_raise(L, "a list takes a table of dispatches, got %s", luaL_typename(L, 2));
  size_t count = count_keys(L, 2); /* so that a hole or a stray key is met as a missing dispatch */
  void **box = glnn_new_handle(L, &glnn_list_type, 1);
  glnn_error error;
  glnn_list *list = *box = glnn_list_create(glnn_check_context(L, 1), count, &error);
  glnn_require(L, list != NULL, &error);
  for (size_t i = 1; i <= count; i++) {
    lua_rawgeti(L, 2, (int)i);
    glnn_require(L, glnn_list_append(list, glnn_check_handle(L, -1, &glnn_dispatch_type), &error), &error);
    lua_pop(L, 1);
  }
  return 1;
}

static int list_run(lua_State *L) {
  glnn_list *list = check_list(L);
  int64_t count = (int64_t)list->count;
  int64_t first = lua_isnoneornil(L, 2) ? 1 : glnn_check_whole(L, 2, "first", 1, count + 1);
  int64_t last = lua_isnoneornil(L, 3) ? count : glnn_check_whole(L, 3, "last", first - 1, count);
  size_t turns = lua_isnoneornil(L, 4) ? 1 : (size_t)glnn_check_whole(L, 4, "turns", 0, INT32_MAX);
  glnn_dispatch *const *dispatches = list->dispatches + first - 1;
  glnn_error error;
  glnn_require(L, glnn_dispatch_run(list->object.context, dispatches, (size_t)(last - first + 1), turns, &error),
               &error);
  return 0;
}

static int list_length(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_list(L)->count);
  return 1;
}

static void describe(const void *object, char *text, size_t size) {
  snprintf(text, size, "%zu dispatches", ((const glnn_list *)object)->count);
}

static const luaL_Reg methods[] = {{"run", list_run}, {NULL, NULL}};
static const luaL_Reg constructors[] = {{"list", context_list}, {NULL, NULL}};

const glnn_handle_type glnn_list_type = {"list", "glnn.List", methods, constructors, describe, list_length};
