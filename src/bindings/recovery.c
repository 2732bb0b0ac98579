/* A context's methods for outliving its GL context. */
#include "gl/recovery.h"

#include <math.h>

#include "bindings/handle.h"

static glnn_context *check_recovering(lua_State *L, const char *what) {
  glnn_context *context = glnn_check_context(L, 1);
  if (!context->recovers) glnn_raise(L, "%s: the context was not made with recover = true", what);
  return context;
}

static int context_save(lua_State *L) {
  glnn_error error;
  glnn_require(L, glnn_objects_save(check_recovering(L, "save"), &error), &error);
  return 0;
}

static int context_restore(lua_State *L) {
  double seconds = lua_isnoneornil(L, 2) ? INFINITY : lua_tonumber(L, 2);
  if (!lua_isnoneornil(L, 2) && (lua_type(L, 2) != LUA_TNUMBER || !(seconds >= 0)))
    glnn_raise(L, "seconds must be a number of at least 0");
  size_t left = 0;
  glnn_error error;
  glnn_require(L, glnn_objects_restore(check_recovering(L, "restore"), seconds, &left, &error), &error);
  lua_pushinteger(L, (lua_Integer)left);
  return 1;
}

/* Entering is what notices a replacement. */
static int context_losses(lua_State *L) {
  glnn_context *context = glnn_check_context(L, 1);
  glnn_error error;
  if (context->recovers)
    glnn_require(L, glnn_context_enter(context, &error) && glnn_context_leave(context, true, &error), &error);
  lua_pushinteger(L, (lua_Integer)context->losses);
  lua_pushinteger(L, (lua_Integer)context->replacements);
  return 2;
}

static int context_forgo_backup(lua_State *L) {
  bool is_texture = glnn_handle_type_at(L, 2) == &glnn_texture_type;
  bool recovers = glnn_check_context(L, 1)->recovers;
  glnn_object *memory = glnn_check_handle(L, 2, is_texture ? &glnn_texture_type : &glnn_buffer_type);
  if (recovers) glnn_backup_forgo(memory);
  lua_pushboolean(L, recovers);
  return 1;
}

const luaL_Reg glnn_recovery_methods[] = {{"forgo_backup", context_forgo_backup},
                                          {"save", context_save},
                                          {"restore", context_restore},
                                          {"losses", context_losses},
                                          {NULL, NULL}};
