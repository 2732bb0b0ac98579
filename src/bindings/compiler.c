/* The Compiler userdata. */
#include "gl/compiler.h"

#include <stdio.h>
#include <string.h>

#include "bindings/fields.h"
#include "bindings/handle.h"

static glnn_compiler *check_compiler(lua_State *L) { return glnn_check_handle(L, 1, &glnn_compiler_type); }

static int context_compiler(lua_State *L) {
  glnn_check_context(L, 1);
  void **box = glnn_new_handle(L, &glnn_compiler_type, 1);
  glnn_error error;
  *box = glnn_compiler_create(glnn_check_context(L, 1), &error);
  glnn_require(L, *box != NULL, &error);
  return 1;
}

/* Takes the textures from a dispatch's `bind` table, if there is one at `index`. */
static size_t read_hints(lua_State *L, int index, glnn_texture_hint *hints, size_t capacity) {
  size_t count = 0;
  if (lua_isnoneornil(L, index)) return 0;
  if (!lua_istable(L, index)) glnn_raise(L, "the resources must be a table, got %s", luaL_typename(L, index));
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    bool is_texture = lua_type(L, -2) == LUA_TSTRING && glnn_handle_type_at(L, -1) == &glnn_texture_type;
    if (!is_texture || count == capacity) continue;
    const glnn_texture *texture = glnn_check_handle(L, -1, &glnn_texture_type);
    snprintf(hints[count].name, sizeof hints[count].name, "%s", lua_tostring(L, -2));
    hints[count++].shape = texture->shape;
  }
  return count;
}

static int compiler_start(lua_State *L) {
  check_compiler(L);
  glnn_texture_hint hints[2 * GLNN_MAX_UNITS];
  size_t size = 0, count = read_hints(L, 3, hints, GLNN_COUNT(hints));
  const char *source = glnn_check_string(L, 2, "a shader's source", &size);
  glnn_error error;
  bool hurried = lua_toboolean(L, 4);
  glnn_require(L, glnn_compiler_start(check_compiler(L), source, size, hints, count, hurried, &error), &error);
  return 0;
}

static int compiler_ready(lua_State *L) {
  lua_pushboolean(L, !glnn_compiler_is_busy(check_compiler(L)));
  return 1;
}

static int compiler_result(lua_State *L) {
  size_t size = 0;
  if (glnn_compiler_result(check_compiler(L), &size) == NULL) return 0;
  /* Allocating may run a finalizer that starts the compiler again, so the binary is asked for after it. */
  size_t room = size;
  char *copy = lua_newuserdata(L, room);
  const void *binary = glnn_compiler_result(check_compiler(L), &size);
  if (binary == NULL || size != room) return 0;
  lua_pushlstring(L, memcpy(copy, binary, size), size);
  return 1;
}

static const luaL_Reg methods[] = {
    {"start", compiler_start}, {"ready", compiler_ready}, {"result", compiler_result}, {NULL, NULL}};
static const luaL_Reg constructors[] = {{"compiler", context_compiler}, {NULL, NULL}};

const glnn_handle_type glnn_compiler_type = {"compiler", "glnn.Compiler", methods, constructors, NULL, NULL};
