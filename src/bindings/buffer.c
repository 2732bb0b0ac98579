/* The Buffer userdata. */
#include "gl/buffer.h"

#include <stdio.h>

#include "bindings/fields.h"
#include "bindings/handle.h"
#include "gl/external.h"
#include "gl/recovery.h"

static glnn_buffer *check_buffer(lua_State *L, int index) { return glnn_check_handle(L, index, &glnn_buffer_type); }

typedef struct {
  size_t size;
  const void *bytes;
  glnn_buffer_options options;
} request;

static void *make(glnn_context *context, const void *arguments, glnn_error *error) {
  const request *wanted = arguments;
  return glnn_buffer_create(context, wanted->size, wanted->bytes, wanted->options, error);
}

static int context_buffer(lua_State *L) {
  glnn_check_context(L, 1);
  glnn_check_options(L, 3, "buffer", "mapped, cleared");
  request wanted = {.options = {.mapped = glnn_flag_option(L, 3, "mapped", false),
                                .uncleared = !glnn_flag_option(L, 3, "cleared", true)}};
  if (lua_type(L, 2) == LUA_TNUMBER) {
    wanted.size = glnn_optional_size(L, 2, "a buffer's size", 0);
  } else {
    wanted.bytes = glnn_check_bytes(L, 2, "a buffer's contents, unless a size,", &wanted.size);
    if (wanted.size > GLNN_MAX_ALLOCATION)
      glnn_raise(L, "a buffer of %zu bytes passes the limit of 2 GiB", wanted.size);
  }
  return glnn_allocate_handle(L, &glnn_buffer_type, wanted.size, make, &wanted);
}

static int context_wrap_buffer(lua_State *L) {
  glnn_check_context(L, 1);
  glnn_check_options(L, 2, "wrap_buffer", "name, size");
  GLuint name = (GLuint)glnn_whole_option(L, 2, "name", 1, UINT32_MAX, 0);
  size_t size = (size_t)glnn_whole_option(L, 2, "size", 0, GLNN_MAX_ALLOCATION, -1);
  if (name == 0) glnn_raise(L, "wrap_buffer needs the buffer's GL name");
  void **box = glnn_new_handle(L, &glnn_buffer_type, 1);
  glnn_error error;
  *box = glnn_buffer_wrap(glnn_check_context(L, 1), name, size, &error);
  glnn_require(L, *box != NULL, &error);
  return 1;
}

static glnn_external read_external(lua_State *L) {
  glnn_check_options(L, 2, "import_buffer", "hardware_buffer, fd, size, offset, allocation_size, dedicated, fallback");
  glnn_external memory = {
      .fd = (int)glnn_whole_option(L, 2, "fd", 0, INT32_MAX, -1),
      .size = (size_t)glnn_whole_option(L, 2, "size", 1, GLNN_MAX_ALLOCATION, 0),
      .offset = (size_t)glnn_whole_option(L, 2, "offset", 0, GLNN_MAX_ALLOCATION, 0),
      .dedicated = glnn_flag_option(L, 2, "dedicated", false),
  };
  int64_t end = (int64_t)memory.offset + (int64_t)memory.size;
  memory.allocation_size = (uint64_t)glnn_whole_option(L, 2, "allocation_size", end, INT64_MAX, end);
  if (glnn_push_option(L, 2, "hardware_buffer")) {
    memory.hardware_buffer = lua_islightuserdata(L, -1) ? lua_touserdata(L, -1) : NULL;
    if (memory.hardware_buffer == NULL) glnn_raise(L, "hardware_buffer must be a light userdata that is not NULL");
  }
  if ((memory.hardware_buffer != NULL) == (memory.fd >= 0) || memory.size == 0)
    glnn_raise(L, "import_buffer needs a size, and either hardware_buffer or fd");
  return memory;
}

static int context_import_buffer(lua_State *L) {
  glnn_check_context(L, 1);
  glnn_external memory = read_external(L);
  bool fallback = glnn_flag_option(L, 2, "fallback", false);
  void **box = glnn_new_handle(L, &glnn_buffer_type, 1);
  glnn_error error;
  *box = glnn_buffer_import(glnn_check_context(L, 1), &memory, &error);
  if (*box == NULL && fallback)
    return glnn_allocate_handle(L, &glnn_buffer_type, memory.size, make, &(request){.size = memory.size});
  glnn_require(L, *box != NULL, &error);
  return 1;
}

typedef struct {
  size_t offset, size;
} range;

static size_t rest(const glnn_buffer *buffer, size_t offset) {
  return offset < buffer->size ? buffer->size - offset : 0;
}

/* The optional offset and size at `index`, within the buffer at index 1. */
static range check_range(lua_State *L, int index) {
  const glnn_buffer *buffer = check_buffer(L, 1);
  size_t offset = glnn_optional_size(L, index, "offset", 0);
  size_t size = glnn_optional_size(L, index + 1, "size", rest(buffer, offset));
  glnn_error error;
  glnn_require(L, glnn_buffer_check_range(buffer, offset, size, &error), &error);
  return (range){offset, size};
}

static int buffer_size(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_buffer(L, 1)->size);
  return 1;
}

static int buffer_name(lua_State *L) {
  glnn_buffer *store = check_buffer(L, 1)->store;
  glnn_error error;
  glnn_require(L, glnn_object_make_present(&store->object, &error), &error);
  lua_pushinteger(L, store->name);
  return 1;
}

static int buffer_pointer(lua_State *L) {
  void *pointer = NULL;
  glnn_error error;
  glnn_require(L, glnn_buffer_pointer(check_buffer(L, 1), &pointer, &error), &error);
  if (pointer == NULL) {
    lua_pushnil(L);
  } else {
    lua_pushlightuserdata(L, pointer);
  }
  return 1;
}

static int buffer_external(lua_State *L) {
  lua_pushboolean(L, check_buffer(L, 1)->store->external);
  return 1;
}

static int buffer_write(lua_State *L) {
  check_buffer(L, 1);
  size_t size = 0, offset = glnn_optional_size(L, 3, "offset", 0);
  const void *bytes = glnn_check_bytes(L, 2, "bytes", &size);
  glnn_error error;
  glnn_require(L, glnn_buffer_write(check_buffer(L, 1), offset, size, bytes, &error), &error);
  return 0;
}

static int buffer_read(lua_State *L) {
  range part = check_range(L, 2);
  char small[1024]; /* spares the collector when a result is a few numbers */
  char *bytes = part.size <= sizeof small ? small : lua_newuserdata(L, part.size);
  glnn_error error;
  glnn_require(L, glnn_buffer_read(check_buffer(L, 1), part.offset, part.size, bytes, &error), &error);
  lua_pushlstring(L, bytes, part.size);
  return 1;
}

static int buffer_fill(lua_State *L) {
  range part = check_range(L, 3);
  size_t size = 1;
  const void *pattern = lua_isnoneornil(L, 2) ? "" : glnn_check_bytes(L, 2, "pattern", &size);
  glnn_error error;
  glnn_require(L, glnn_buffer_fill(check_buffer(L, 1), part.offset, part.size, pattern, size, &error), &error);
  return 0;
}

static int buffer_copy(lua_State *L) {
  check_buffer(L, 1);
  glnn_check_options(L, 3, "copy", "from, to, size");
  size_t from = (size_t)glnn_whole_option(L, 3, "from", 0, GLNN_MAX_ALLOCATION, 0);
  size_t to = (size_t)glnn_whole_option(L, 3, "to", 0, GLNN_MAX_ALLOCATION, 0);
  size_t size =
      (size_t)glnn_whole_option(L, 3, "size", 0, GLNN_MAX_ALLOCATION, (int64_t)rest(check_buffer(L, 2), from));
  glnn_error error;
  glnn_require(L, glnn_buffer_copy(check_buffer(L, 1), to, check_buffer(L, 2), from, size, &error), &error);
  return 0;
}

static int buffer_view(lua_State *L) {
  range part = check_range(L, 2);
  void **box = glnn_new_handle(L, &glnn_buffer_type, 1);
  glnn_error error;
  *box = glnn_buffer_view(check_buffer(L, 1), part.offset, part.size, &error);
  glnn_require(L, *box != NULL, &error);
  return 1;
}

static void describe(const void *object, char *text, size_t size) {
  const glnn_buffer *buffer = object;
  snprintf(text, size, "%s%zu bytes", buffer->store == buffer ? "" : "view of ", buffer->size);
}

static const luaL_Reg methods[] = {
    {"size", buffer_size},   {"name", buffer_name}, {"pointer", buffer_pointer}, {"external", buffer_external},
    {"write", buffer_write}, {"read", buffer_read}, {"fill", buffer_fill},       {"copy", buffer_copy},
    {"view", buffer_view},   {NULL, NULL},
};

static const luaL_Reg constructors[] = {{"buffer", context_buffer},
                                        {"wrap_buffer", context_wrap_buffer},
                                        {"import_buffer", context_import_buffer},
                                        {NULL, NULL}};

const glnn_handle_type glnn_buffer_type = {"buffer", "glnn.Buffer", methods, constructors, describe, NULL};
