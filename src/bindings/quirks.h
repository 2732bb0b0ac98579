/* Quirks as Lua sees them: a table from the name of each one that applies to its reason. */
#ifndef GLNN_BINDINGS_QUIRKS_H
#define GLNN_BINDINGS_QUIRKS_H

#include "bindings/support.h"
#include "gl/quirks.h"

void glnn_push_quirks(lua_State *L, const glnn_quirks *quirks);

/* core.quirks(renderer, vendor, changes): those of any device. */
int glnn_core_quirks(lua_State *L);

/* context:add_quirk(name) */
int glnn_context_add_quirk(lua_State *L);

#endif
