#include "bindings/support.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void glnn_push_caller(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, GLNN_LIBRARY_PREFIX);
  size_t length = 0;
  const char *prefix = lua_tolstring(L, -1, &length);
  lua_pop(L, 1); /* the registry keeps it alive */
  lua_Debug frame;
  for (int level = 1; lua_getstack(L, level, &frame) && lua_getinfo(L, "Sl", &frame); level++) {
    if (frame.currentline <= 0 || (prefix != NULL && strncmp(frame.source, prefix, length) == 0)) continue;
    lua_pushfstring(L, "%s:%d: ", frame.short_src, frame.currentline);
    return;
  }
  lua_pushliteral(L, "");
}

void glnn_raise(lua_State *L, const char *format, ...) {
  glnn_error error;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error.text, sizeof error.text, format, arguments);
  va_end(arguments);
  glnn_push_caller(L);
  lua_pushfstring(L, "glnn: %s", error.text);
  lua_concat(L, 2);
  lua_error(L);
  abort(); /* lua_error does not return, but is not declared so */
}

int64_t glnn_check_whole(lua_State *L, int index, const char *what, int64_t least, int64_t most) {
  if (lua_type(L, index) != LUA_TNUMBER) glnn_raise(L, "%s must be a number, got %s", what, luaL_typename(L, index));
  double number = lua_tonumber(L, index);
  bool in_range = number >= (double)least && number <= (double)most && number < 0x1p63;
  if (!in_range || number != (double)(int64_t)number)
    glnn_raise(L, "%s must be a whole number from %" PRId64 " to %" PRId64 ", got %.14g", what, least, most, number);
  return (int64_t)number;
}

const char *glnn_check_string(lua_State *L, int index, const char *what, size_t *size) {
  if (lua_type(L, index) != LUA_TSTRING) glnn_raise(L, "%s must be a string, got %s", what, luaL_typename(L, index));
  return lua_tolstring(L, index, size);
}

const char *glnn_check_path(lua_State *L, int index) {
  size_t size = 0;
  const char *path = glnn_check_string(L, index, "a path", &size);
  if (strlen(path) != size) glnn_raise(L, "a path cannot hold a zero byte (were a file's contents given instead?)");
  return path;
}

void glnn_define_type(lua_State *L, const char *name, const luaL_Reg *methods) {
  luaL_newmetatable(L, name);
  luaL_setfuncs(L, methods, 0);
  lua_pushvalue(L, -1);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
}
