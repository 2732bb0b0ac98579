/* What the static library holds. tools/embed_modules.lua generates the table. */
#ifndef GLNN_BINDINGS_EMBEDDING_MODULES_H
#define GLNN_BINDINGS_EMBEDDING_MODULES_H

#include "bindings/support.h"

typedef struct {
  const char *name; /* NULL ends the table */
  const char *chunk_name;
  size_t size;            /* of its source */
  const char *compressed; /* as tools/compress.lua describes */
} glnn_lua_module;

extern const glnn_lua_module glnn_lua_modules[];

int luaopen_glnn_core(lua_State *L);
int luaopen_glnn_formats(lua_State *L);

/* Pops a loader into package.preload. */
void glnn_set_loader(lua_State *L, const char *name);

#endif
