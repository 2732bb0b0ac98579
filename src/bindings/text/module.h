/* What the parts of the glnn.tokens module share. */
#ifndef GLNN_BINDINGS_TEXT_MODULE_H
#define GLNN_BINDINGS_TEXT_MODULE_H

#include "bindings/support.h"
#include "text/vocabulary.h"

enum { GLNN_LIMIT_TEXT_BYTES = 32 << 20 };

glnn_span glnn_check_text(lua_State *L, int index);

/* Pushes zeroed memory, which the collector owns. */
void *glnn_push_memory(lua_State *L, size_t count, size_t size);

/* Pushes a zeroed userdata whose metatable is `name`, and which has `methods`. */
void *glnn_push_object(lua_State *L, size_t size, const char *name, const luaL_Reg *methods);

/* Item `item` of the list at `index`, which must be a whole number from `least` to `most`. */
int32_t glnn_whole_item(lua_State *L, int index, size_t item, int32_t least, int32_t most);

/* Pushes field `name` of the table at `index`, and returns its length: 0 if it is no list. */
size_t glnn_push_list_field(lua_State *L, int index, const char *name);

const glnn_vocabulary *glnn_check_vocabulary(lua_State *L, int index);

int glnn_new_pattern(lua_State *L);
int glnn_new_vocabulary(lua_State *L);
int glnn_new_automaton(lua_State *L);

#endif
