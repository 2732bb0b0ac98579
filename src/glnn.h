/* glnn for applications that embed Lua 5.4 or LuaJIT. docs/embedding.md is the manual. */
#ifndef GLNN_H
#define GLNN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GLNN_VERSION "0.3.0"

#ifdef __cplusplus
extern "C" {
#endif

struct lua_State;
struct AHardwareBuffer;

/* Makes `require "glnn"` work in this state with no file on disk. Call it after luaL_openlibs. */
void glnn_preload(struct lua_State *L);

/* The same with the native modules of the tasks too, for tokenizers and sound files, and so with their libraries. */
void glnn_preload_all(struct lua_State *L);

/* As glnn_preload, without the readers of ONNX, TFLite, npy, safetensors, PNG and JPEG, and so without their libraries.
 * Models then come from .glnn files. */
void glnn_preload_core(struct lua_State *L);

/* The functions below take stack indices. On failure they do not raise: they push a message and return false. */

enum { GLNN_TENSOR_MAX_RANK = 12 };

typedef struct {
  char dtype[16]; /* "float32" */
  int rank;
  int64_t shape[GLNN_TENSOR_MAX_RANK];
  size_t size; /* in bytes, as read and written below */
} glnn_tensor_info;

bool glnn_describe_tensor(struct lua_State *L, int tensor, glnn_tensor_info *info);

/* The elements are in C order, and `size` must be exactly the tensor's. Reading waits for the device. */
bool glnn_write_tensor(struct lua_State *L, int tensor, const void *bytes, size_t size);
bool glnn_read_tensor(struct lua_State *L, int tensor, void *bytes, size_t size);

/* In place of a context's index. */
enum { GLNN_DEFAULT_CONTEXT = 0 };

/* Each pushes an object that borrows one of the host's, as context:wrap_texture, wrap_buffer and import_buffer do. */
bool glnn_push_texture(struct lua_State *L, int context, unsigned name);
bool glnn_push_buffer(struct lua_State *L, int context, unsigned name);
bool glnn_push_hardware_buffer(struct lua_State *L, int context, struct AHardwareBuffer *buffer, size_t size);

#ifdef __cplusplus
}
#endif

#endif
