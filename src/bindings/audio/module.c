/* The glnn.sndfile module. */
#include <stdlib.h>

#include "audio/sound_file.h"
#include "bindings/support.h"

enum { MOST_CHANNELS = 1024 };

static int release_bytes(lua_State *L) {
  glnn_sound_bytes *bytes = lua_touserdata(L, 1);
  free(bytes->data);
  *bytes = (glnn_sound_bytes){0};
  return 0;
}

/* The collector owns the bytes, since making a string of them may raise. Both functions' upvalue is the metatable. */
static glnn_sound_bytes *new_bytes(lua_State *L) {
  glnn_sound_bytes *bytes = lua_newuserdata(L, sizeof *bytes);
  *bytes = (glnn_sound_bytes){0};
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_setmetatable(L, -2);
  return bytes;
}

static void push_outcome(lua_State *L, bool succeeded, glnn_sound_bytes *bytes, const glnn_error *error) {
  if (succeeded) lua_pushlstring(L, bytes->size > 0 ? bytes->data : "", bytes->size);
  free(bytes->data);
  *bytes = (glnn_sound_bytes){0};
  if (!succeeded) glnn_raise(L, "%s", error->text);
}

static int decode(lua_State *L) {
  size_t size;
  const char *file = glnn_check_string(L, 1, "a sound file's bytes", &size);
  glnn_sound_bytes *samples = new_bytes(L);
  glnn_sound_layout layout = {0};
  glnn_error error;
  push_outcome(L, glnn_decode_sound(file, size, &layout, samples, &error), samples, &error);
  lua_pushinteger(L, layout.channels);
  lua_pushinteger(L, layout.rate);
  return 3;
}

static int encode(lua_State *L) {
  size_t size;
  const char *samples = glnn_check_string(L, 1, "the samples", &size);
  glnn_sound_layout layout;
  layout.channels = (int)glnn_check_whole(L, 2, "the number of channels", 1, MOST_CHANNELS);
  layout.rate = (int)glnn_check_whole(L, 3, "the sample rate", 1, INT32_MAX);
  const char *format = glnn_check_string(L, 4, "the format", NULL);
  glnn_sound_bytes *file = new_bytes(L);
  glnn_error error;
  push_outcome(L, glnn_encode_sound(samples, size, layout, format, file, &error), file, &error);
  return 1;
}

GLNN_EXPORT int luaopen_glnn_sndfile(lua_State *L) {
  static const luaL_Reg functions[] = {{"decode", decode}, {"encode", encode}, {NULL, NULL}};
  lua_newtable(L);
  lua_newtable(L);
  lua_pushcfunction(L, release_bytes);
  lua_setfield(L, -2, "__gc");
  luaL_setfuncs(L, functions, 1);
  return 1;
}
