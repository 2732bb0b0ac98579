/* Userdata for the core objects. A handle is a box that holds one reference to a counted C object. Its user value is
 * its context's anchor table, which keeps the context's own handle alive.
 *
 * Any Lua call that allocates may run a finalizer that closes a handle, so take pointers out of handles last. */
#ifndef GLNN_BINDINGS_HANDLE_H
#define GLNN_BINDINGS_HANDLE_H

#include "bindings/support.h"
#include "gl/context.h"

typedef struct {
  const char *name;      /* "buffer" */
  const char *metatable; /* "glnn.Buffer" */
  const luaL_Reg *methods;
  const luaL_Reg *constructors; /* methods of the context; optional */
  /* Writes the details for __tostring. Optional. */
  void (*describe)(const void *object, char *text, size_t size);
  lua_CFunction length; /* optional */
} glnn_handle_type;

extern const glnn_handle_type glnn_context_type, glnn_buffer_type, glnn_texture_type, glnn_program_type,
    glnn_dispatch_type, glnn_list_type, glnn_fence_type, glnn_timestamp_type, glnn_compiler_type;

enum { GLNN_ANCHOR_CONTEXT = 1, GLNN_ANCHOR_STATE };

/* Registers the types, and adds their functions to the module table on top of the stack. */
void glnn_register_handles(lua_State *L);
extern const luaL_Reg glnn_context_functions[], glnn_recovery_methods[];

/* Pushes an empty handle in the same context as the handle at `relative`, or in none if that is 0. */
void **glnn_new_handle(lua_State *L, const glnn_handle_type *type, int relative);

/* The open object at `index`, in an open context. */
void *glnn_check_handle(lua_State *L, int index, const glnn_handle_type *type);
glnn_context *glnn_check_context(lua_State *L, int index);

/* NULL if the value is not a handle. */
const glnn_handle_type *glnn_handle_type_at(lua_State *L, int index);

/* Pushes a handle for what `make` returns in the context at index 1. The collector cannot see device memory, so it is
 * run here when `bytes` more call for that, and again before a second try if the device is full. */
int glnn_allocate_handle(lua_State *L, const glnn_handle_type *type, size_t bytes,
                         void *(*make)(glnn_context *, const void *, glnn_error *), const void *arguments);

/* core.defer_collection(offers) */
int glnn_defer_collection(lua_State *L);

/* Advances the collector as if Lua had allocated about what the driver does for an object of unknown size. */
void glnn_charge_collector(lua_State *L, int kilobytes);

/* Raises `error` unless `ok`. */
static inline void glnn_require(lua_State *L, bool ok, const glnn_error *error) {
  if (!ok) glnn_raise(L, "%s", error->text);
}

#endif
