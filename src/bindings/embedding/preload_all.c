/* In a file of its own, as preload.c is. The build lists the native modules in GLNN_MODULES. */
#include "bindings/embedding/modules.h"
#include "glnn.h"

#define DECLARE(name) int luaopen_glnn_##name(lua_State *L);
GLNN_MODULES(DECLARE)

void glnn_preload_all(lua_State *L) {
  glnn_preload_core(L);
#define PRELOAD(name)                                                                                                  \
  lua_pushcfunction(L, luaopen_glnn_##name);                                                                           \
  glnn_set_loader(L, "glnn." #name);
  GLNN_MODULES(PRELOAD)
}
