/* What a cache that processes share needs of files: locks, appending, links and renaming. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "bindings/hub/module.h"
#include "platform/files.h"

static const char file_type[] = "glnn.CacheFile";

typedef struct {
  int descriptor; /* -1 once it is closed */
  char path[GLNN_PATH_SIZE];
} cache_file;

static _Noreturn void cannot(lua_State *L, const char *action, const char *path) {
  glnn_raise(L, "cannot %s '%.1500s': %s", action, path, strerror(errno));
}

static cache_file *check_file(lua_State *L) {
  cache_file *self = luaL_checkudata(L, 1, file_type);
  if (self->descriptor < 0) glnn_raise(L, "the file is closed");
  return self;
}

static int file_open(lua_State *L) {
  const char *path = glnn_check_path(L, 1);
  cache_file *self = lua_newuserdata(L, sizeof *self);
  self->descriptor = -1;
  luaL_setmetatable(L, file_type);
  snprintf(self->path, sizeof self->path, "%s", path);
  self->descriptor = glnn_path_append(path);
  if (self->descriptor < 0) cannot(L, "write", path);
  return 1;
}

static int file_lock(lua_State *L) {
  const cache_file *self = check_file(L);
  bool is_locked = glnn_descriptor_lock(self->descriptor, self->path);
  if (!is_locked && errno != EAGAIN) cannot(L, "lock", self->path);
  lua_pushboolean(L, is_locked);
  return 1;
}

static int file_append(lua_State *L) {
  size_t size = 0;
  const char *bytes = glnn_check_string(L, 2, "what is written", &size);
  const cache_file *self = check_file(L);
  while (size > 0) {
    ssize_t count = write(self->descriptor, bytes, size);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) cannot(L, "write", self->path);
    bytes += count;
    size -= (size_t)count;
  }
  return 0;
}

static int file_sync(lua_State *L) {
  const cache_file *self = check_file(L);
  if (!glnn_descriptor_sync(self->descriptor)) cannot(L, "write", self->path);
  return 0;
}

static int file_close(lua_State *L) {
  cache_file *self = luaL_checkudata(L, 1, file_type);
  if (self->descriptor >= 0) close(self->descriptor);
  self->descriptor = -1;
  return 0;
}

static int make_folder(lua_State *L) {
  const char *path = glnn_check_path(L, 1);
  if (!glnn_folder_make_shared(path) && errno != EEXIST) cannot(L, "make the folder", path);
  return 0;
}

static int rename_file(lua_State *L) {
  const char *to = glnn_check_path(L, 2);
  if (!glnn_path_rename(glnn_check_path(L, 1), to)) cannot(L, "write", to);
  return 0;
}

static int make_link(lua_State *L) {
  lua_pushboolean(L, glnn_path_link(glnn_check_path(L, 1), glnn_check_path(L, 2)));
  return 1;
}

void glnn_register_cache_files(lua_State *L) {
  static const luaL_Reg methods[] = {{"lock", file_lock},   {"append", file_append}, {"sync", file_sync},
                                     {"close", file_close}, {"__gc", file_close},    {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"open", file_open}, {"make_folder", make_folder}, {"rename", rename_file}, {"link", make_link}, {NULL, NULL}};
  glnn_define_type(L, file_type, methods);
  luaL_setfuncs(L, functions, 0);
}
