/* What every binding needs: one C API over Lua 5.4 and LuaJIT, and errors that point at the user's line. */
#ifndef GLNN_BINDINGS_SUPPORT_H
#define GLNN_BINDINGS_SUPPORT_H

#include <lauxlib.h>
#include <lua.h>
#include <stdint.h>

#include "error.h"

#ifdef _WIN32
#define GLNN_EXPORT __declspec(dllexport)
#else
#define GLNN_EXPORT __attribute__((visibility("default")))
#endif

#if LUA_VERSION_NUM == 501 && !defined(luaL_newlib)
#error "glnn needs Lua 5.4 or LuaJIT 2.1, but these headers are PUC Lua 5.1's: try luarocks --lua-version=5.4"
#endif

#if LUA_VERSION_NUM == 501
#define lua_rawlen lua_objlen
#define lua_getuservalue lua_getfenv
#define lua_setuservalue lua_setfenv
#define lua_absindex(L, index) ((index) > 0 || (index) <= LUA_REGISTRYINDEX ? (index) : lua_gettop(L) + (index) + 1)
#endif

/* The registry field that holds the start of the chunk names of glnn's own Lua files. */
#define GLNN_LIBRARY_PREFIX "glnn.library_prefix"

/* Pushes "file:line: " for the nearest caller outside glnn, or "" if there is none. */
void glnn_push_caller(lua_State *L);

/* Raises "file:line: glnn: " and the formatted text. */
_Noreturn void glnn_raise(lua_State *L, const char *format, ...) GLNN_PRINTF(2, 3);

/* The value at `index`, which must be a whole number from `least` to `most`. `what` names it in the error. */
int64_t glnn_check_whole(lua_State *L, int index, const char *what, int64_t least, int64_t most);

/* The value at `index`, which must be a string: numbers are not converted. `size` may be NULL. */
const char *glnn_check_string(lua_State *L, int index, const char *what, size_t *size);

/* The same for a path, which must hold no zero byte. */
const char *glnn_check_path(lua_State *L, int index);

/* Registers the metatable of a userdata, which is also the table of its methods. */
void glnn_define_type(lua_State *L, const char *name, const luaL_Reg *methods);

#endif
