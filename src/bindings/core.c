/* The glnn.core module. */
#include "bindings/array.h"
#include "bindings/handle.h"
#include "bindings/store.h"
#include "bindings/support.h"
#include "glnn.h"
#include "platform/system.h"

/* core.hide_frames(prefix): errors skip the Lua files whose chunk names start with `prefix`. */
static int hide_frames(lua_State *L) {
  glnn_check_string(L, 1, "prefix", NULL);
  lua_settop(L, 1);
  lua_setfield(L, LUA_REGISTRYINDEX, GLNN_LIBRARY_PREFIX);
  return 0;
}

/* core.raise(problem): Lua's `error` at level 0, which a host may have replaced. */
static int raise_value(lua_State *L) {
  lua_settop(L, 1);
  return lua_error(L);
}

static int caller(lua_State *L) {
  glnn_push_caller(L);
  return 1;
}

/* core.wrap(metatable, state): a userdata over a Lua table, since LuaJIT ignores __len and __gc on tables. */
static int wrap(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  luaL_checktype(L, 2, LUA_TTABLE);
  lua_newuserdata(L, 0);
  lua_pushvalue(L, 1);
  lua_setmetatable(L, -2);
  lua_pushvalue(L, 2);
  lua_setuservalue(L, -2);
  return 1;
}

/* core.rewrap(metatable, value, state): has a value of that kind wrap another state from now on. */
static int rewrap(lua_State *L) {
  bool is_of_kind = lua_type(L, 2) == LUA_TUSERDATA && lua_getmetatable(L, 2) && lua_rawequal(L, 1, -1);
  luaL_argcheck(L, is_of_kind, 2, "it is of another kind");
  luaL_checktype(L, 3, LUA_TTABLE);
  lua_pushvalue(L, 3);
  lua_setuservalue(L, 2);
  return 0;
}

/* core.unwrap(metatable, value): the state that `value` wraps, or nil if it is of another kind. */
static int unwrap(lua_State *L) {
  if (lua_type(L, 2) == LUA_TUSERDATA && lua_getmetatable(L, 2) && lua_rawequal(L, 1, -1)) {
    lua_getuservalue(L, 2);
  } else {
    lua_pushnil(L);
  }
  return 1;
}

/* core.android_app(): the path of this library and the number of the device's user, or nothing off Android. */
static int android_app(lua_State *L) {
  glnn_android_app app;
  if (!glnn_android_app_find(&app)) return 0;
  lua_pushstring(L, app.library);
  lua_pushinteger(L, app.user);
  return 2;
}

GLNN_EXPORT int luaopen_glnn_core(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"hide_frames", hide_frames},
      {"raise", raise_value},
      {"caller", caller},
      {"wrap", wrap},
      {"rewrap", rewrap},
      {"unwrap", unwrap},
      {"android_app", android_app},
      {"defer_collection", glnn_defer_collection},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  lua_pushliteral(L, GLNN_VERSION);
  lua_setfield(L, -2, "version");
  glnn_register_handles(L);
  glnn_register_array(L);
  glnn_register_store(L);
  return 1;
}
