/* The glnn.formats module. */
#include <string.h>
#include <zlib.h>

#include "bindings/formats/output.h"
#include "formats/formats.h"
#include "formats/picture.h"

enum { DEFAULT_QUALITY = 90 };

typedef struct {
  const char *name, *subject;
  void (*read)(glnn_reader *reader);
} format;

static const format formats[] = {
    {"onnx", "ONNX model", glnn_read_onnx}, {"tflite", "TFLite model", glnn_read_tflite},
    {"npy", "npy file", glnn_read_npy},     {"safetensors", "safetensors file", glnn_read_safetensors},
    {"gguf", "GGUF file", glnn_read_gguf},  {"decode_image", "picture", glnn_read_picture},
};

static void read_format(glnn_reader *reader, const void *chosen) { ((const format *)chosen)->read(reader); }

/* formats.NAME(bytes, whole_size), where the upvalue is NAME's place in `formats`. */
static int read_bytes(lua_State *L) {
  const format *chosen = &formats[lua_tointeger(L, lua_upvalueindex(1))];
  uint64_t whole_size = lua_type(L, 2) == LUA_TNUMBER ? glnn_check_whole(L, 2, "a file's size", 0, INT64_MAX) : 0;
  return glnn_run_pass(L, 1, (glnn_pass){chosen->subject, read_format, chosen, whole_size});
}

static int identify(lua_State *L) {
  lua_pushstring(L, glnn_identify(glnn_check_input(L, 1)));
  return 1;
}

static int checksum(lua_State *L) {
  glnn_bytes bytes = glnn_check_input(L, 1);
  lua_pushinteger(L, (lua_Integer)crc32_z(0, bytes.data, bytes.size));
  return 1;
}

static int64_t picture_dimension(lua_State *L, int axis, const char *what, int64_t most) {
  lua_rawgeti(L, -1, axis);
  int64_t size = glnn_check_whole(L, -1, what, 1, most);
  lua_pop(L, 1);
  return size;
}

/* Checks the array that is the first argument, and leaves its bytes on top of the stack. */
static glnn_picture check_picture(lua_State *L) {
  if (!lua_istable(L, 1)) glnn_raise(L, "a picture must be an array, got %s", luaL_typename(L, 1));
  lua_getfield(L, 1, "dtype");
  const char *dtype = glnn_check_string(L, -1, "a picture's dtype", NULL);
  if (strcmp(dtype, "uint8") != 0) glnn_raise(L, "a picture must be uint8, got %s", dtype);
  lua_getfield(L, 1, "shape");
  if (!lua_istable(L, -1) || lua_rawlen(L, -1) != 3) glnn_raise(L, "a picture must be height x width x channels");
  glnn_picture picture;
  picture.height = picture_dimension(L, 1, "a picture's height", GLNN_LIMIT_PICTURE_SIDE);
  picture.width = picture_dimension(L, 2, "a picture's width", GLNN_LIMIT_PICTURE_SIDE);
  picture.channels = picture_dimension(L, 3, "a picture's channel count", 4);
  if (picture.channels == 2) glnn_raise(L, "a picture must have 1, 3 or 4 channels, got 2");

  lua_getfield(L, 1, "offset");
  uint64_t offset = lua_isnil(L, -1) ? 0 : glnn_check_whole(L, -1, "a picture's offset", 0, GLNN_LIMIT_FILE_BYTES);
  lua_getfield(L, 1, "bytes");
  glnn_bytes bytes = glnn_check_input(L, -1);
  if (!glnn_within(bytes, offset, glnn_picture_size(picture)))
    glnn_raise(L, "a picture has too few bytes for its shape");
  picture.pixels = bytes.data + offset;
  return picture;
}

typedef struct {
  glnn_picture picture;
  int quality;
} encoding;

static void write_png(glnn_reader *reader, const void *picture) {
  glnn_put_png(reader, *(const glnn_picture *)picture);
}

static void write_jpeg(glnn_reader *reader, const void *settings) {
  const encoding *chosen = settings;
  glnn_put_jpeg(reader, chosen->picture, chosen->quality);
}

static int encode_png(lua_State *L) {
  glnn_picture picture = check_picture(L);
  return glnn_run_pass(L, lua_gettop(L), (glnn_pass){"picture", write_png, &picture, 0});
}

static int encode_jpeg(lua_State *L) {
  int quality = lua_isnoneornil(L, 2) ? DEFAULT_QUALITY : (int)glnn_check_whole(L, 2, "quality", 1, 100);
  encoding settings = {check_picture(L), quality};
  return glnn_run_pass(L, lua_gettop(L), (glnn_pass){"picture", write_jpeg, &settings, 0});
}

GLNN_EXPORT int luaopen_glnn_formats(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"identify", identify},       {"crc32", checksum}, {"encode_png", encode_png},
      {"encode_jpeg", encode_jpeg}, {NULL, NULL},
  };
  luaL_newlib(L, functions);
  for (size_t i = 0; i < GLNN_COUNT(formats); i++) {
    lua_pushinteger(L, (lua_Integer)i);
    lua_pushcclosure(L, read_bytes, 1);
    lua_setfield(L, -2, formats[i].name);
  }
  return 1;
}
