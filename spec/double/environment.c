/* Sets the variables that glnn reads when it makes a context. */
#include <stdlib.h>

#include "bindings/support.h"

/* environment.set(name, value), where nil removes it. */
static int set(lua_State *L) {
  const char *name = luaL_checkstring(L, 1), *value = luaL_optstring(L, 2, NULL);
  lua_pushboolean(L, (value != NULL ? setenv(name, value, 1) : unsetenv(name)) == 0);
  return 1;
}

GLNN_EXPORT int luaopen_spec_double_environment(lua_State *L) {
  static const luaL_Reg functions[] = {{"set", set}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
