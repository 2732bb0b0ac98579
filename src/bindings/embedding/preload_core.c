#include <string.h>

#include "bindings/embedding/modules.h"
#include "glnn.h"

void glnn_set_loader(lua_State *L, const char *name) {
  lua_getfield(L, LUA_REGISTRYINDEX, "_PRELOAD"); /* package.preload, even where a sandbox hides `package` */
  if (!lua_istable(L, -1)) glnn_raise(L, "open Lua's standard libraries before preloading glnn");
  lua_insert(L, -2);
  lua_setfield(L, -2, name);
  lua_pop(L, 1);
}

static void expand(const unsigned char *from, char *to, size_t size) {
  for (const char *end = to + size; to < end;) {
    size_t code = *from++;
    if (code < 128) {
      memcpy(to, from, code + 1);
      to += code + 1;
      from += code + 1;
    } else {
      const char *earlier = to - (from[0] | from[1] << 8);
      for (size_t left = code - 124; left > 0; left--) *to++ = *earlier++; /* the two may overlap */
      from += 2;
    }
  }
}

/* Pops the table that the chunk below it takes its globals from. */
static void set_globals(lua_State *L) {
#if LUA_VERSION_NUM == 501
  lua_setfenv(L, -2);
#else
  lua_setupvalue(L, -2, 1);
#endif
}

/* A module is compiled only once it is required. */
static int load_module(lua_State *L) {
  const glnn_lua_module *module = lua_touserdata(L, lua_upvalueindex(1));
  char *source = lua_newuserdata(L, module->size);
  expand((const unsigned char *)module->compressed, source, module->size);
  if (luaL_loadbuffer(L, source, module->size, module->chunk_name) != LUA_OK) return lua_error(L);
  if (lua_istable(L, lua_upvalueindex(2))) {
    lua_pushvalue(L, lua_upvalueindex(2));
    set_globals(L);
  }
  lua_pushstring(L, module->name);
  lua_call(L, 1, 1);
  return 1;
}

static int refuse_format(lua_State *L) {
  glnn_raise(L, "unsupported file format: this host has left out glnn.formats, and so reads only .glnn files");
}

static int open_no_formats(lua_State *L) {
  lua_newtable(L);
  lua_newtable(L);
  lua_pushcfunction(L, refuse_format);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
  return 1;
}

/* Pops the modules' globals: a table, or nil for the state's own. */
static void preload(lua_State *L) {
  lua_pushcfunction(L, luaopen_glnn_core);
  glnn_set_loader(L, "glnn.core");
  lua_pushcfunction(L, open_no_formats);
  glnn_set_loader(L, "glnn.formats");
  for (const glnn_lua_module *module = glnn_lua_modules; module->name != NULL; module++) {
    lua_pushlightuserdata(L, (void *)module);
    lua_pushvalue(L, -2);
    lua_pushcclosure(L, load_module, 2);
    glnn_set_loader(L, module->name);
  }
  lua_pop(L, 1);
}

void glnn_preload_core(lua_State *L) {
  luaL_checkstack(L, 3, NULL);
  lua_pushnil(L);
  preload(L);
}

/* How a bundle's glnn.lua starts. It passes its own globals, since in a sandbox the state's have no `require`. */
GLNN_EXPORT int glnn_open_bundle(lua_State *L) {
  lua_settop(L, 1);
  preload(L);
  return 0;
}
