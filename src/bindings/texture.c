/* The Texture userdata. */
#include "gl/texture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/fields.h"
#include "bindings/handle.h"
#include "gl/dma_buf.h"
#include "gl/recovery.h"

static glnn_texture *check_texture(lua_State *L) { return glnn_check_handle(L, 1, &glnn_texture_type); }

static const glnn_format *format_option(lua_State *L) {
  if (!glnn_push_option(L, 2, "format")) return NULL;
  size_t length = 0;
  const char *name = glnn_check_string(L, -1, "format", &length);
  const glnn_format *format = glnn_format_named(name, length);
  if (format != NULL) return format;
  glnn_error error;
  glnn_fail(&error, "format must be one of");
  for (size_t i = 0; i < GLNN_FORMAT_COUNT; i++) glnn_fail_more(&error, " %s,", glnn_formats[i].name);
  glnn_raise(L, "%s got '%.80s'", error.text, name);
}

/* What is not given is left zero. */
static glnn_texture_shape read_shape(lua_State *L) {
  glnn_texture_shape shape = {
      .width = (GLint)glnn_whole_option(L, 2, "width", 1, INT32_MAX, 0),
      .height = (GLint)glnn_whole_option(L, 2, "height", 1, INT32_MAX, 0),
      .depth = (GLint)glnn_whole_option(L, 2, "depth", 1, INT32_MAX, 0),
      .linear = glnn_choice_option(L, 2, "filter", "nearest, linear", 0) == 1,
  };
  shape.format = format_option(L);
  return shape;
}

typedef struct {
  glnn_texture_shape shape;
  bool cleared;
} request;

static void *make(glnn_context *context, const void *arguments, glnn_error *error) {
  const request *wanted = arguments;
  return glnn_texture_create(context, &wanted->shape, wanted->cleared, error);
}

static int context_texture(lua_State *L) {
  glnn_check_context(L, 1);
  glnn_check_options(L, 2, "texture", "width, height, depth, channels, format, filter, cleared");
  glnn_texture_shape shape = read_shape(L);
  if (shape.width == 0 || shape.height == 0) glnn_raise(L, "a texture needs a width and a height");
  if (shape.format == NULL) shape.format = glnn_format_of(GL_RGBA32F);
  int64_t channels = glnn_whole_option(L, 2, "channels", 1, INT32_MAX, 0);
  if (channels > 0) {
    if (shape.depth > 0) glnn_raise(L, "a texture takes depth or channels, not both");
    if (shape.format->layout != GL_RGBA && shape.format->layout != GL_RGBA_INTEGER)
      glnn_raise(L, "channels are packed by four, so they need an rgba format, got %s", shape.format->name);
    shape.depth = (GLint)((channels + 3) / 4);
  }
  size_t bytes = glnn_texture_bytes(&shape);
  request wanted = {.shape = shape, .cleared = glnn_flag_option(L, 2, "cleared", true)};
  return glnn_allocate_handle(L, &glnn_texture_type, bytes <= GLNN_MAX_ALLOCATION ? bytes : 0, make, &wanted);
}

static int context_wrap_texture(lua_State *L) {
  glnn_check_context(L, 1);
  glnn_check_options(L, 2, "wrap_texture", "name, width, height, depth, format, filter");
  GLuint name = (GLuint)glnn_whole_option(L, 2, "name", 1, UINT32_MAX, 0);
  if (name == 0) glnn_raise(L, "wrap_texture needs the texture's GL name");
  glnn_texture_shape expected = read_shape(L);
  void **box = glnn_new_handle(L, &glnn_texture_type, 1);
  glnn_error error;
  *box = glnn_texture_wrap(glnn_check_context(L, 1), name, &expected, &error);
  glnn_require(L, *box != NULL, &error);
  return 1;
}

/* A modifier has 64 bits, which LuaJIT's numbers do not hold, so it may also be written out as "0x...". */
static void read_modifier(lua_State *L, glnn_dma_buf *plane) {
  static const uint64_t DRM_FORMAT_MOD_INVALID = 0x00FFFFFFFFFFFFFF;
  if (!glnn_push_option(L, 2, "modifier")) return;
  if (lua_type(L, -1) == LUA_TSTRING) {
    const char *text = lua_tostring(L, -1);
    char *end = NULL;
    plane->modifier = strtoull(text, &end, 16);
    if (strncmp(text, "0x", 2) != 0 || *end != '\0' || end - text > 18)
      glnn_raise(L, "modifier must be a whole number, or a string such as '0x0100000000000001'");
  } else {
    plane->modifier =
        (uint64_t)glnn_check_whole(L, -1, "modifier", 0, LUA_VERSION_NUM >= 503 ? INT64_MAX : INT64_C(1) << 53);
  }
  plane->has_modifier = plane->modifier != DRM_FORMAT_MOD_INVALID;
  if (!plane->has_modifier) plane->modifier = 0;
}

static int context_import_texture(lua_State *L) {
  glnn_check_context(L, 1);
  glnn_check_options(L, 2, "import_texture", "fd, width, height, fourcc, stride, offset, modifier, filter");
  glnn_texture_shape shape = read_shape(L);
  glnn_dma_buf plane = {
      .fd = (int)glnn_whole_option(L, 2, "fd", 0, INT32_MAX, -1),
      .width = shape.width,
      .height = shape.height,
      .offset = (int)glnn_whole_option(L, 2, "offset", 0, INT32_MAX, 0),
      .stride = (int)glnn_whole_option(L, 2, "stride", 1, INT32_MAX, 0),
  };
  if (plane.fd < 0 || plane.width == 0 || plane.height == 0)
    glnn_raise(L, "import_texture needs an fd, a width and a height");
  read_modifier(L, &plane);
  const char *fourcc = glnn_push_option(L, 2, "fourcc") ? glnn_check_string(L, -1, "fourcc", NULL) : "AB24";
  void **box = glnn_new_handle(L, &glnn_texture_type, 1);
  glnn_error error;
  *box = glnn_texture_import(glnn_check_context(L, 1), plane, fourcc, shape.linear, &error);
  glnn_require(L, *box != NULL, &error);
  return 1;
}

static int texture_info(lua_State *L) {
  glnn_texture_shape shape = check_texture(L)->shape;
  lua_createtable(L, 0, 6);
  glnn_set_integer(L, "width", shape.width);
  glnn_set_integer(L, "height", shape.height);
  if (shape.depth > 0) glnn_set_integer(L, "depth", shape.depth);
  glnn_set_string(L, "format", shape.format->name);
  glnn_set_string(L, "filter", shape.linear ? "linear" : "nearest");
  if (shape.format->pack != NULL) glnn_set_integer(L, "bytes", (int64_t)glnn_texture_bytes(&shape));
  return 1;
}

static int texture_name(lua_State *L) {
  glnn_texture *texture = check_texture(L);
  glnn_error error;
  glnn_require(L, glnn_object_make_present(&texture->object, &error), &error);
  lua_pushinteger(L, texture->name);
  return 1;
}

static int texture_rewrap(lua_State *L) {
  check_texture(L);
  GLuint name = (GLuint)glnn_check_whole(L, 2, "the name", 1, UINT32_MAX);
  glnn_error error;
  glnn_require(L, glnn_texture_rewrap(check_texture(L), name, &error), &error);
  return 0;
}

static int texture_write(lua_State *L) {
  check_texture(L);
  size_t size = 0;
  bool whole = lua_isnoneornil(L, 3);
  size_t offset = whole ? 0 : (size_t)glnn_check_whole(L, 3, "the offset", 0, INT32_MAX);
  const void *bytes = glnn_check_bytes(L, 2, "bytes", &size);
  glnn_texture *texture = check_texture(L);
  glnn_error error;
  bool written = whole ? glnn_texture_write(texture, size, bytes, &error)
                       : glnn_texture_write_run(texture, offset, size, bytes, &error);
  glnn_require(L, written, &error);
  return 0;
}

static int texture_read(lua_State *L) {
  size_t size = glnn_texture_bytes(&check_texture(L)->shape);
  char *bytes = lua_newuserdata(L, size);
  glnn_error error;
  glnn_require(L, glnn_texture_read(check_texture(L), bytes, &error), &error);
  lua_pushlstring(L, bytes, size);
  return 1;
}

static void describe(const void *object, char *text, size_t size) {
  const glnn_texture_shape *shape = &((const glnn_texture *)object)->shape;
  char depth[16] = "";
  if (shape->depth > 0) snprintf(depth, sizeof depth, "x%d", shape->depth);
  snprintf(text, size, "%dx%d%s %s", shape->width, shape->height, depth, shape->format->name);
}

static const luaL_Reg methods[] = {
    {"info", texture_info},   {"name", texture_name}, {"rewrap", texture_rewrap},
    {"write", texture_write}, {"read", texture_read}, {NULL, NULL},
};

static const luaL_Reg constructors[] = {{"texture", context_texture},
                                        {"wrap_texture", context_wrap_texture},
                                        {"import_texture", context_import_texture},
                                        {NULL, NULL}};

const glnn_handle_type glnn_texture_type = {"texture", "glnn.Texture", methods, constructors, describe, NULL};
