/* store.start_replacing: a file that is written a piece at a time, and takes its path only when whole. */
#include "bindings/store.h"
#include "store/files.h"

static const char *const TYPE = "glnn.Replacement";

static glnn_replacement *check_open(lua_State *L) {
  glnn_replacement *self = luaL_checkudata(L, 1, TYPE);
  if (!self->is_open) glnn_raise(L, "the file is closed");
  return self;
}

static int write_piece(lua_State *L) {
  size_t size = 0;
  const char *bytes = glnn_check_string(L, 2, "a file's contents", &size);
  glnn_error error;
  if (!glnn_replacement_write(check_open(L), bytes, size, &error)) glnn_raise(L, "%s", error.text);
  return 0;
}

static int finish(lua_State *L) {
  glnn_error error;
  if (!glnn_replacement_finish(check_open(L), true, &error)) glnn_raise(L, "%s", error.text);
  return 0;
}

static int cancel(lua_State *L) {
  glnn_replacement_cancel(luaL_checkudata(L, 1, TYPE));
  return 0;
}

int glnn_store_start_replacing(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"write", write_piece}, {"finish", finish}, {"cancel", cancel}, {"__gc", cancel}, {NULL, NULL},
  };
  const char *path = glnn_check_path(L, 1);
  glnn_replacement *self = lua_newuserdata(L, sizeof *self);
  self->is_open = false;
  if (luaL_newmetatable(L, TYPE)) {
    luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
  }
  lua_setmetatable(L, -2);
  glnn_error error;
  if (!glnn_replacement_start(self, path, &error)) glnn_raise(L, "%s", error.text);
  return 1;
}
