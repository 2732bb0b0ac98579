#include "bindings/handle.h"

#include <stdio.h>

/* Dropped device memory is collected before the total doubles, but no more often than every this many bytes. */
enum { COLLECTION_STEP = 64 << 20 };

/* A collection in slices holds up no frame, so one is asked for whenever the total has grown by this many bytes. */
enum { DEFERRAL_STEP = 16 << 20 };

static const glnn_handle_type *const types[] = {
    &glnn_context_type, &glnn_buffer_type, &glnn_texture_type,   &glnn_program_type,  &glnn_dispatch_type,
    &glnn_list_type,    &glnn_fence_type,  &glnn_timestamp_type, &glnn_compiler_type, NULL,
};

/* Metatables are kept in the registry under their type's address, which takes no string to look up. */
static void push_metatable(lua_State *L, const glnn_handle_type *type) {
  lua_pushlightuserdata(L, (void *)type);
  lua_rawget(L, LUA_REGISTRYINDEX);
}

static bool has_type(lua_State *L, int index, const glnn_handle_type *type) {
  if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index)) return false;
  push_metatable(L, type);
  bool same = lua_rawequal(L, -1, -2);
  lua_pop(L, 2);
  return same;
}

const glnn_handle_type *glnn_handle_type_at(lua_State *L, int index) {
  for (size_t i = 0; types[i] != NULL; i++) {
    if (has_type(L, index, types[i])) return types[i];
  }
  return NULL;
}

static void **check_box(lua_State *L, int index, const glnn_handle_type *type) {
  if (has_type(L, index, type)) return (void **)lua_touserdata(L, index);
  const glnn_handle_type *actual = glnn_handle_type_at(L, index);
  glnn_raise(L, "expected a %s, got %s%s", type->name, actual != NULL ? actual->name : luaL_typename(L, index),
             index == 1 ? " (call methods with a colon)" : "");
}

static glnn_context *context_of(void *object, const glnn_handle_type *type) {
  return type == &glnn_context_type ? object : ((glnn_object *)object)->context;
}

void *glnn_check_handle(lua_State *L, int index, const glnn_handle_type *type) {
  void *object = *check_box(L, index, type);
  if (object == NULL) glnn_raise(L, "%s is closed", type->name);
  if (context_of(object, type)->closed) glnn_raise(L, "%s's context is closed", type->name);
  return object;
}

glnn_context *glnn_check_context(lua_State *L, int index) { return glnn_check_handle(L, index, &glnn_context_type); }

void **glnn_new_handle(lua_State *L, const glnn_handle_type *type, int relative) {
  void **box = (void **)lua_newuserdata(L, sizeof *box);
  *box = NULL;
  push_metatable(L, type);
  lua_setmetatable(L, -2);
  if (relative != 0) {
    lua_getuservalue(L, relative);
    lua_setuservalue(L, -2);
  }
  return box;
}

void glnn_charge_collector(lua_State *L, int kilobytes) {
  if (lua_gc(L, LUA_GCISRUNNING, 0) > 0) lua_gc(L, LUA_GCSTEP, kilobytes);
}

static size_t next_collection(size_t kept) { return kept + (kept > COLLECTION_STEP ? kept : COLLECTION_STEP); }

/* Its address is the registry's key for whether Lua code offers to make the next collection itself, in slices. */
static const char deferral_key = 0;
typedef enum { NOT_OFFERED, OFFERED, TAKEN } deferral;

static deferral swap_deferral(lua_State *L, deferral next) {
  lua_pushlightuserdata(L, (void *)&deferral_key);
  lua_rawget(L, LUA_REGISTRYINDEX);
  deferral previous = (deferral)lua_tointeger(L, -1);
  lua_pop(L, 1);
  lua_pushlightuserdata(L, (void *)&deferral_key);
  lua_pushinteger(L, next);
  lua_rawset(L, LUA_REGISTRYINDEX);
  return previous;
}

int glnn_defer_collection(lua_State *L) {
  lua_pushboolean(L, swap_deferral(L, lua_toboolean(L, 1) ? OFFERED : NOT_OFFERED) == TAKEN);
  return 1;
}

static bool take_deferral(lua_State *L) {
  deferral previous = swap_deferral(L, TAKEN);
  if (previous != OFFERED) swap_deferral(L, previous);
  return previous == OFFERED;
}

static void collect(lua_State *L, size_t coming) {
  bool running = lua_gc(L, LUA_GCISRUNNING, 0) != 0;
  lua_gc(L, LUA_GCCOLLECT, 0);
  if (!running) lua_gc(L, LUA_GCSTOP, 0); /* LuaJIT restarts it */
  glnn_context *context = glnn_check_context(L, 1);
  context->kept_bytes = context->stats.bytes + coming;
}

int glnn_allocate_handle(lua_State *L, const glnn_handle_type *type, size_t bytes,
                         void *(*make)(glnn_context *, const void *, glnn_error *), const void *arguments) {
  glnn_check_context(L, 1);
  void **box = glnn_new_handle(L, type, 1);
  glnn_context *context = glnn_check_context(L, 1);
  size_t total = context->stats.bytes + bytes;
  if (total < context->kept_bytes) context->kept_bytes = total; /* some was closed */
  if (total > context->kept_bytes + DEFERRAL_STEP && take_deferral(L)) context->kept_bytes = total;
  if (total > next_collection(context->kept_bytes)) {
    context->kept_bytes = total;
    collect(L, bytes);
  }
  glnn_error error;
  context->out_of_memory = false;
  *box = make(context, arguments, &error);
  if (*box == NULL && context->out_of_memory) {
    collect(L, 0);
    *box = make(context, arguments, &error);
  }
  glnn_require(L, *box != NULL, &error);
  return 1;
}

/* The methods that every type has hold that type as their upvalue. */
static const glnn_handle_type *own_type(lua_State *L) { return lua_touserdata(L, lua_upvalueindex(1)); }

/* Also __gc and __close. */
static int handle_close(lua_State *L) {
  void **box = check_box(L, 1, own_type(L));
  void *object = *box;
  *box = NULL;
  if (own_type(L) != &glnn_context_type) {
    glnn_object_release(object);
  } else if (object != NULL) {
    glnn_context_close(object);
    glnn_context_release(object);
  }
  return 0;
}

static void *open_object(lua_State *L) {
  void *object = *check_box(L, 1, own_type(L));
  return object != NULL && !context_of(object, own_type(L))->closed ? object : NULL;
}

static int handle_closed(lua_State *L) {
  lua_pushboolean(L, open_object(L) == NULL);
  return 1;
}

static int handle_context(lua_State *L) {
  check_box(L, 1, own_type(L));
  lua_getuservalue(L, 1);
  lua_rawgeti(L, -1, GLNN_ANCHOR_CONTEXT);
  return 1;
}

static int handle_tostring(lua_State *L) {
  const glnn_handle_type *type = own_type(L);
  const void *object = open_object(L);
  char details[200] = "closed";
  if (object != NULL) snprintf(details, sizeof details, "%p", object);
  if (object != NULL && type->describe != NULL) type->describe(object, details, sizeof details);
  lua_pushfstring(L, "%s (%s)", type->metatable, details);
  return 1;
}

static void set_common(lua_State *L, const glnn_handle_type *type, const luaL_Reg *functions) {
  lua_pushlightuserdata(L, (void *)type);
  luaL_setfuncs(L, functions, 1);
}

static void push_methods(lua_State *L, const glnn_handle_type *type) {
  static const luaL_Reg common[] = {{"close", handle_close}, {"closed", handle_closed}, {NULL, NULL}};
  lua_newtable(L);
  set_common(L, type, common);
  luaL_setfuncs(L, type->methods, 0);
  if (type != &glnn_context_type) {
    set_common(L, type, (const luaL_Reg[]){{"context", handle_context}, {NULL, NULL}});
    return;
  }
  luaL_setfuncs(L, glnn_recovery_methods, 0);
  for (size_t i = 0; types[i] != NULL; i++) {
    if (types[i]->constructors != NULL) luaL_setfuncs(L, types[i]->constructors, 0);
  }
}

static void register_type(lua_State *L, const glnn_handle_type *type) {
  static const luaL_Reg metamethods[] = {
      {"__gc", handle_close}, {"__close", handle_close}, {"__tostring", handle_tostring}, {NULL, NULL}};
  push_metatable(L, type);
  bool known = lua_istable(L, -1); /* the module may be opened again in one state */
  lua_pop(L, 1);
  if (known) return;
  lua_pushlightuserdata(L, (void *)type);
  lua_newtable(L);
  lua_pushstring(L, type->metatable);
  lua_setfield(L, -2, "__name");
  set_common(L, type, metamethods);
  if (type->length != NULL) luaL_setfuncs(L, (const luaL_Reg[]){{"__len", type->length}, {NULL, NULL}}, 0);
  push_methods(L, type);
  lua_setfield(L, -2, "__index");
  lua_rawset(L, LUA_REGISTRYINDEX);
}

static int core_type(lua_State *L) {
  const glnn_handle_type *type = glnn_handle_type_at(L, 1);
  lua_pushstring(L, type != NULL ? type->name : NULL);
  return 1;
}

void glnn_register_handles(lua_State *L) {
  for (size_t i = 0; types[i] != NULL; i++) register_type(L, types[i]);
  luaL_setfuncs(L, glnn_context_functions, 0);
  lua_pushcfunction(L, core_type);
  lua_setfield(L, -2, "type");
}
