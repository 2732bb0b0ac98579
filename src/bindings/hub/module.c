#include "bindings/hub/module.h"

GLNN_EXPORT int luaopen_glnn_transfer(lua_State *L) {
  lua_newtable(L);
  glnn_register_connections(L);
  glnn_register_cache_files(L);
  glnn_register_digests(L);
  return 1;
}
