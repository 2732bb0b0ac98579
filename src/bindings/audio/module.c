/* The glnn.ffmpeg module. */
#include <string.h>

#include "audio/decoder.h"
#include "audio/encoder.h"
#include "bindings/support.h"

enum { MOST_CHANNELS = 64 };

static const char decoder_type[] = "glnn.SoundDecoder";
static const char bytes_type[] = "glnn.SoundBytes";

typedef struct {
  glnn_decoder decoder;
  bool is_open;
} decoder_box;

static void push_bytes(lua_State *L, const glnn_bytes *bytes) {
  lua_pushlstring(L, bytes->size > 0 ? (const char *)bytes->data : "", bytes->size);
}

/* The decoder keeps the first argument alive. */
static decoder_box *new_decoder(lua_State *L) {
  decoder_box *box = lua_newuserdata(L, sizeof *box);
  *box = (decoder_box){0};
  luaL_setmetatable(L, decoder_type);
  lua_newtable(L);
  lua_pushvalue(L, 1);
  lua_rawseti(L, -2, 1);
  lua_setuservalue(L, -2);
  return box;
}

static int open_bytes(lua_State *L) {
  size_t size;
  const char *memory = glnn_check_string(L, 1, "a sound file's bytes", &size);
  decoder_box *box = new_decoder(L);
  box->decoder.source = (glnn_sound_source){.memory = memory, .size = (int64_t)size};
  box->is_open = true;
  return 1;
}

static int open_file(lua_State *L) {
  size_t length;
  const char *path = glnn_check_string(L, 1, "the path", &length);
  if (strlen(path) != length) glnn_raise(L, "a path cannot hold a zero byte");
  bool is_range = !lua_isnoneornil(L, 2);
  int64_t start = is_range ? glnn_check_whole(L, 2, "the offset", 0, INT64_C(1) << 53) : 0;
  int64_t size = is_range ? glnn_check_whole(L, 3, "the size", 0, INT64_C(1) << 53) : 0;
  decoder_box *box = new_decoder(L);
  glnn_error error;
  if (!glnn_source_open(&box->decoder.source, path, &error)) glnn_raise(L, "%s", error.text);
  if (is_range) {
    box->decoder.source.start = start;
    box->decoder.source.size = size;
  }
  box->is_open = true;
  return 1;
}

static glnn_decoder *check_decoder(lua_State *L) {
  decoder_box *box = luaL_checkudata(L, 1, decoder_type);
  if (!box->is_open) glnn_raise(L, "the sound file is closed");
  return &box->decoder;
}

static int decoder_read(lua_State *L) {
  size_t size = (size_t)glnn_check_whole(L, 2, "the size", 1, INT32_MAX);
  glnn_decoder *decoder = check_decoder(L);
  glnn_error error;
  if (!glnn_decoder_read(decoder, size, &error)) glnn_raise(L, "%s", error.text);
  push_bytes(L, &decoder->samples);
  lua_pushinteger(L, decoder->channels);
  lua_pushinteger(L, decoder->rate);
  return 3;
}

static int decoder_rewind(lua_State *L) {
  glnn_decoder_reset(check_decoder(L));
  return 0;
}

static int decoder_close(lua_State *L) {
  decoder_box *box = luaL_checkudata(L, 1, decoder_type);
  if (!box->is_open) return 0;
  box->is_open = false;
  glnn_decoder_reset(&box->decoder);
  glnn_source_close(&box->decoder.source);
  return 0;
}

static int free_bytes(lua_State *L) {
  glnn_bytes_free(luaL_checkudata(L, 1, bytes_type));
  return 0;
}

static int encode(lua_State *L) {
  size_t size;
  glnn_sound sound = {.samples = glnn_check_string(L, 1, "the samples", &size)};
  sound.channels = (int)glnn_check_whole(L, 2, "the number of channels", 1, MOST_CHANNELS);
  sound.rate = (int)glnn_check_whole(L, 3, "the sample rate", 1, INT32_MAX);
  sound.frames = size / sizeof(float) / sound.channels;
  const char *format = glnn_check_string(L, 4, "the format", NULL);
  glnn_bytes *file = lua_newuserdata(L, sizeof *file); /* the collector's, since making a string may raise */
  *file = (glnn_bytes){0};
  luaL_setmetatable(L, bytes_type);
  glnn_error error;
  bool succeeded = glnn_encode_sound(&sound, format, file, &error);
  if (succeeded) push_bytes(L, file);
  glnn_bytes_free(file);
  if (!succeeded) glnn_raise(L, "%s", error.text);
  return 1;
}

GLNN_EXPORT int luaopen_glnn_ffmpeg(lua_State *L) {
  static const luaL_Reg decoder_methods[] = {{"read", decoder_read},
                                             {"rewind", decoder_rewind},
                                             {"close", decoder_close},
                                             {"__gc", decoder_close},
                                             {NULL, NULL}};
  static const luaL_Reg bytes_methods[] = {{"__gc", free_bytes}, {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"open_bytes", open_bytes}, {"open_file", open_file}, {"encode", encode}, {NULL, NULL}};
  glnn_define_type(L, decoder_type, decoder_methods);
  glnn_define_type(L, bytes_type, bytes_methods);
  lua_newtable(L);
  luaL_setfuncs(L, functions, 0);
  return 1;
}
