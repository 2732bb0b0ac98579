/* Host arrays as Lua holds them: { dtype, shape, bytes, offset }. */
#ifndef GLNN_BINDINGS_ARRAY_H
#define GLNN_BINDINGS_ARRAY_H

#include "array/array.h"
#include "bindings/support.h"

/* Adds `array` to the table on top of the stack. */
void glnn_register_array(lua_State *L);

/* Adds the functions on blocks to the table on top of the stack. */
void glnn_register_blocks(lua_State *L);

/* Whether a table has the fields of an array, whatever their ranges. */
bool glnn_is_array(lua_State *L, int table);

/* The array at `index`, with every range checked. Its data lives as long as its table does. */
glnn_array glnn_check_array(lua_State *L, int index);
glnn_dtype glnn_check_dtype(lua_State *L, int index);
glnn_shape glnn_check_shape(lua_State *L, int index, const char *what);

/* Pushes a box for an operation's result, which frees the data if an error comes first. */
glnn_array *glnn_push_array_box(lua_State *L);

/* Pushes the boxed result as a table and returns 1, or raises `error` if it is not `done`. */
int glnn_return_array(lua_State *L, glnn_array *box, bool done, const glnn_error *error);

/* Writes the number or boolean at `index` as one element, refusing what an integer dtype cannot hold. */
void glnn_check_element(lua_State *L, int index, glnn_dtype dtype, uint8_t *element);

/* Whether the value at `index` is one of Lua 5.4's integers, and so exact beyond 2^53. */
static inline bool glnn_is_integer(lua_State *L, int index) {
#if LUA_VERSION_NUM == 501
  (void)L, (void)index;
  return false;
#else
  return lua_isinteger(L, index);
#endif
}

/* LuaJIT's lua_Integer is only as wide as a pointer. */
static inline void glnn_push_whole(lua_State *L, int64_t value) {
#if LUA_VERSION_NUM == 501
  lua_pushnumber(L, (lua_Number)value);
#else
  lua_pushinteger(L, value);
#endif
}

int glnn_array_from_list(lua_State *L);
int glnn_array_to_list(lua_State *L);

#endif
