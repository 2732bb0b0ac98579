/* The Timestamp userdata. */
#include "gl/timestamp.h"

#include <math.h>

#include "bindings/handle.h"

static int context_timestamp(lua_State *L) {
  glnn_check_context(L, 1);
  void **box = glnn_new_handle(L, &glnn_timestamp_type, 1);
  glnn_error error;
  *box = glnn_timestamp_create(glnn_check_context(L, 1), &error);
  glnn_require(L, *box != NULL, &error);
  return 1;
}

static int timestamp_since(lua_State *L) {
  glnn_timestamp *later = glnn_check_handle(L, 1, &glnn_timestamp_type);
  glnn_timestamp *earlier = glnn_check_handle(L, 2, &glnn_timestamp_type);
  double seconds = 0;
  glnn_error error;
  glnn_require(L, glnn_timestamp_since(later, earlier, lua_toboolean(L, 3), &seconds, &error), &error);
  if (isnan(seconds)) {
    lua_pushnil(L);
  } else {
    lua_pushnumber(L, seconds);
  }
  return 1;
}

static const luaL_Reg methods[] = {{"since", timestamp_since}, {NULL, NULL}};
static const luaL_Reg constructors[] = {{"timestamp", context_timestamp}, {NULL, NULL}};

const glnn_handle_type glnn_timestamp_type = {"timestamp", "glnn.Timestamp", methods, constructors, NULL, NULL};
