/* What glnn keeps on disk. */
#ifndef GLNN_BINDINGS_STORE_H
#define GLNN_BINDINGS_STORE_H

#include "bindings/support.h"
#include "store/bytes.h"

/* Adds `hash` and `store` to the table on top of the stack. */
void glnn_register_store(lua_State *L);

/* Pushes a box of bytes, which frees them if an error comes first. */
glnn_bytes *glnn_push_bytes_box(lua_State *L);

/* Moves the boxed bytes into a string, and returns 1. */
int glnn_return_bytes(lua_State *L, glnn_bytes *box);

int glnn_store_encode(lua_State *L);
int glnn_store_decode(lua_State *L);
int glnn_store_start_replacing(lua_State *L);

#endif
