/* The parts of the glnn.transfer module. lua/glnn/types/transfer.lua describes its functions. */
#ifndef GLNN_BINDINGS_HUB_MODULE_H
#define GLNN_BINDINGS_HUB_MODULE_H

#include "bindings/support.h"

/* Each adds its functions to the module's table, which is on top of the stack. */
void glnn_register_connections(lua_State *L);
void glnn_register_cache_files(lua_State *L);
void glnn_register_digests(lua_State *L);

#endif
