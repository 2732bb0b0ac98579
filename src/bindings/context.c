/* The Context userdata, and the module's functions about devices. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/fields.h"
#include "bindings/handle.h"
#include "bindings/quirks.h"
#include "gl/device.h"
#include "gl/texture.h"

static const char *environment(const char *name) {
  const char *value = getenv(name);
  return value != NULL && value[0] != '\0' ? value : NULL;
}

static bool minimum_by_default(lua_State *L) {
  const char *limits = environment("GLNN_LIMITS");
  if (limits == NULL || strcmp(limits, "device") == 0) return false;
  if (strcmp(limits, "minimum") != 0) glnn_raise(L, "GLNN_LIMITS must be minimum or device, got '%.80s'", limits);
  return true;
}

/* Half of the machine's. Where the device shares it, the system would kill the process before the driver refused. */
static int64_t default_memory_limit(void) {
  int64_t half = glnn_physical_memory() / 2;
  return half > 0 && half < PTRDIFF_MAX ? half : PTRDIFF_MAX;
}

/* Reads the options that say where a context comes from. The device's name is left on the stack. */
static glnn_context_options read_origin(lua_State *L) {
  glnn_check_options(L, 1, "context", "device, api, adopt, share, limits, debug, memory_limit, recover");
  bool adopt = glnn_flag_option(L, 1, "adopt", false), share = glnn_flag_option(L, 1, "share", false);
  glnn_context_options options = {
      .ownership = adopt ? GLNN_ADOPTED : (share ? GLNN_SHARED : GLNN_OWN),
      .device = environment("GLNN_DEVICE"),
      .api = (glnn_api)glnn_choice_option(L, 1, "api", "any, es, desktop", GLNN_ANY_API),
  };
  bool device = glnn_push_option(L, 1, "device");
  if (adopt + share + device > 1) glnn_raise(L, "context: give only one of device, adopt and share");
  if (options.ownership != GLNN_OWN && options.api != GLNN_ANY_API)
    glnn_raise(L, "context: the host has chosen the api of an adopted or shared context");
  if (device && lua_type(L, -1) != LUA_TSTRING)
    lua_pushfstring(L, "%d", (int)glnn_check_whole(L, -1, "device", 1, GLNN_MAX_DEVICES));
  if (device) options.device = lua_tostring(L, -1);
  return options;
}

static glnn_context_options read_options(lua_State *L) {
  glnn_context_options options = read_origin(L);
  const char *debug = environment("GLNN_DEBUG");
  options.minimum = glnn_choice_option(L, 1, "limits", "device, minimum", minimum_by_default(L)) == 1;
  options.debug = glnn_flag_option(L, 1, "debug", debug != NULL && strcmp(debug, "0") != 0);
  options.memory_limit = (size_t)glnn_whole_option(L, 1, "memory_limit", 0, PTRDIFF_MAX, default_memory_limit());
  options.recover = glnn_flag_option(L, 1, "recover", false);
  if (options.recover && options.ownership == GLNN_SHARED) glnn_raise(L, "context: a shared context cannot recover");
  return options;
}

static int core_context(lua_State *L) {
  lua_settop(L, 1);
  glnn_context_options options = read_options(L);
  glnn_charge_collector(L, 8192);
  void **box = glnn_new_handle(L, &glnn_context_type, 0);
  lua_createtable(L, 2, 0);
  lua_pushvalue(L, -2);
  lua_rawseti(L, -2, GLNN_ANCHOR_CONTEXT);
  lua_newtable(L);
  lua_rawseti(L, -2, GLNN_ANCHOR_STATE);
  lua_setuservalue(L, -2);
  glnn_error error;
  *box = glnn_context_create(&options, &error);
  glnn_require(L, *box != NULL, &error);
  return 1;
}

static int core_available(lua_State *L) {
  lua_settop(L, 1);
  glnn_context_options options = read_origin(L);
  glnn_error error;
  bool found = glnn_context_is_possible(&options, &error);
  lua_pushboolean(L, found);
  if (!found) lua_pushfstring(L, "glnn: %s", error.text);
  return found ? 1 : 2;
}

static int core_devices(lua_State *L) {
  glnn_device devices[GLNN_MAX_DEVICES];
  glnn_error ignored;
  int count = (int)glnn_device_list(devices, &ignored);
  lua_createtable(L, count, 0);
  for (int i = 0; i < count; i++) {
    lua_newtable(L);
    glnn_set_string(L, "name", devices[i].name);
    glnn_set_string(L, "vendor", devices[i].vendor);
    glnn_set_boolean(L, "software", devices[i].software);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

static int core_thread_clock(lua_State *L) {
  lua_pushnumber(L, glnn_thread_clock());
  return 1;
}

static int core_clock(lua_State *L) {
  lua_pushnumber(L, glnn_clock());
  return 1;
}

static int core_bound_texture(lua_State *L) {
  lua_pushinteger(L, glnn_texture_of_host());
  return 1;
}

static void set_limits(lua_State *L, const glnn_limits *limits) {
  lua_newtable(L);
#define SET(name, query, guarantee) glnn_set_integer(L, #name, limits->name);
  GLNN_LIMITS(SET)
#undef SET
  glnn_set_triple(L, "group_size", limits->group_size);
  glnn_set_triple(L, "groups", limits->groups);
  lua_setfield(L, -2, "limits");
}

static void set_extensions(lua_State *L, const char *list) {
  lua_newtable(L);
  for (const char *end = NULL; (end = strchr(list, ' ')) != NULL; list = end + 1) {
    lua_pushlstring(L, list, (size_t)(end - list));
    lua_pushboolean(L, true);
    lua_rawset(L, -3);
  }
  lua_setfield(L, -2, "extensions");
}

static int context_info(lua_State *L) {
  const glnn_context *context = glnn_check_context(L, 1);
  glnn_features features = context->features; /* copies, since building the table may run finalizers */
  bool debug = context->debug;
  size_t memory_limit = context->memory_limit;
  glnn_ownership ownership = context->ownership;
  lua_pushstring(L, features.extensions);
  const char *extensions = lua_tostring(L, -1);
  lua_newtable(L);
  glnn_set_string(L, "renderer", features.renderer);
  glnn_set_string(L, "vendor", features.vendor);
  glnn_set_string(L, "version", features.version);
  glnn_set_string(L, "api", features.desktop ? "desktop" : "es");
  glnn_set_boolean(L, "software", features.software);
  glnn_set_boolean(L, "minimum", features.minimum);
  glnn_set_boolean(L, "debug", debug);
  glnn_set_boolean(L, "adopted", ownership == GLNN_ADOPTED);
  glnn_set_boolean(L, "shared", ownership == GLNN_SHARED);
  glnn_set_integer(L, "memory_limit", (int64_t)memory_limit);
  glnn_set_boolean(L, "timestamps", features.timestamp_bits > 0);
  glnn_push_quirks(L, &features.quirks);
  lua_setfield(L, -2, "quirks");
  set_limits(L, &features.limits);
  set_extensions(L, extensions);
  return 1;
}

static int context_stats(lua_State *L) {
  glnn_stats stats = glnn_check_context(L, 1)->stats;
  size_t objects = 0;
  for (int tally = 0; tally < GLNN_TALLY_COUNT; tally++) objects += stats.live[tally];
  lua_createtable(L, 0, 9);
  glnn_set_integer(L, "buffers", (int64_t)stats.live[GLNN_BUFFER]);
  glnn_set_integer(L, "textures", (int64_t)stats.live[GLNN_TEXTURE]);
  glnn_set_integer(L, "programs", (int64_t)stats.live[GLNN_PROGRAM]);
  glnn_set_integer(L, "objects", (int64_t)objects);
  glnn_set_integer(L, "bytes", (int64_t)stats.bytes);
  glnn_set_integer(L, "peak_bytes", (int64_t)stats.peak_bytes);
  glnn_set_integer(L, "dispatches", (int64_t)stats.dispatches);
  glnn_set_integer(L, "compiles", (int64_t)stats.compiles);
  glnn_set_integer(L, "readbacks", (int64_t)stats.readbacks);
  return 1;
}

/* context:restore_counts(stats): takes what has been done since `stats` out of the running counts. */
static int context_restore_counts(lua_State *L) {
  luaL_checktype(L, 2, LUA_TTABLE);
  glnn_stats earlier = {
      .peak_bytes = (size_t)glnn_whole_option(L, 2, "peak_bytes", 0, PTRDIFF_MAX, 0),
      .dispatches = (uint64_t)glnn_whole_option(L, 2, "dispatches", 0, INT64_MAX, 0),
      .compiles = (uint64_t)glnn_whole_option(L, 2, "compiles", 0, INT64_MAX, 0),
      .readbacks = (uint64_t)glnn_whole_option(L, 2, "readbacks", 0, INT64_MAX, 0),
  };
  glnn_stats *stats = &glnn_check_context(L, 1)->stats;
  stats->peak_bytes = earlier.peak_bytes;
  stats->dispatches = earlier.dispatches;
  stats->compiles = earlier.compiles;
  stats->readbacks = earlier.readbacks;
  return 0;
}

static int context_state(lua_State *L) {
  glnn_check_context(L, 1);
  lua_getuservalue(L, 1);
  lua_rawgeti(L, -1, GLNN_ANCHOR_STATE);
  return 1;
}

static int context_finish(lua_State *L) {
  glnn_error error;
  glnn_require(L, glnn_context_finish(glnn_check_context(L, 1), &error), &error);
  return 0;
}

static int context_collect(lua_State *L) {
  glnn_context *context = glnn_check_context(L, 1);
  glnn_error error;
  glnn_require(L, glnn_context_enter(context, &error) && glnn_context_leave(context, true, &error), &error);
  return 0;
}

static void describe(const void *object, char *text, size_t size) {
  snprintf(text, size, "%s", ((const glnn_context *)object)->features.renderer);
}

const luaL_Reg glnn_context_functions[] = {
    {"context", core_context},           {"available", core_available},
    {"devices", core_devices},           {"clock", core_clock},
    {"thread_clock", core_thread_clock}, {"bound_texture", core_bound_texture},
    {"quirks", glnn_core_quirks},        {NULL, NULL},
};

static const luaL_Reg methods[] = {
    {"info", context_info},
    {"stats", context_stats},
    {"state", context_state},
    {"finish", context_finish},
    {"collect", context_collect},
    {"add_quirk", glnn_context_add_quirk},
    {"restore_counts", context_restore_counts},
    {NULL, NULL},
};

const glnn_handle_type glnn_context_type = {"context", "glnn.Context", methods, NULL, describe, NULL};
