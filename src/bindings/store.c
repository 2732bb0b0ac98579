/* core.store: the .glnn container, and the few file operations that Lua's own library lacks. */
#include "bindings/store.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "platform/files.h"
#include "platform/system.h"
#include "store/files.h"
#include "store/hash.h"

#define LARGEST_OFFSET (INT64_C(1) << 53)

static int collect_box(lua_State *L) {
  glnn_bytes_free(luaL_checkudata(L, 1, "glnn.BytesBox"));
  return 0;
}

glnn_bytes *glnn_push_bytes_box(lua_State *L) {
  glnn_bytes *box = lua_newuserdata(L, sizeof *box);
  *box = (glnn_bytes){0};
  if (luaL_newmetatable(L, "glnn.BytesBox")) {
    lua_pushcfunction(L, collect_box);
    lua_setfield(L, -2, "__gc");
  }
  lua_setmetatable(L, -2);
  return box;
}

int glnn_return_bytes(lua_State *L, glnn_bytes *box) {
  lua_pushlstring(L, (const char *)box->data, box->size);
  glnn_bytes_free(box);
  return 1;
}

static int hash(lua_State *L) {
  size_t size = 0;
  const char *bytes = glnn_check_string(L, 1, "what is hashed", &size);
  uint8_t digest[GLNN_HASH_SIZE];
  glnn_hash(bytes, size, digest);
  char text[2 * GLNN_HASH_SIZE + 1];
  for (size_t index = 0; index < GLNN_HASH_SIZE; index++) snprintf(text + 2 * index, 3, "%02x", digest[index]);
  lua_pushstring(L, text);
  return 1;
}

static int read_file(lua_State *L) {
  const char *path = glnn_check_path(L, 1);
  int64_t offset = lua_isnoneornil(L, 2) ? 0 : glnn_check_whole(L, 2, "an offset in a file", 0, LARGEST_OFFSET);
  int64_t size = lua_isnoneornil(L, 3) ? -1 : glnn_check_whole(L, 3, "a size in a file", 0, LARGEST_OFFSET);
  glnn_bytes *contents = glnn_push_bytes_box(L);
  glnn_error error;
  if (!glnn_file_read(contents, path, offset, size, &error)) glnn_raise(L, "%s", error.text);
  return glnn_return_bytes(L, contents);
}

static int replace_file(lua_State *L) {
  const char *path = glnn_check_path(L, 1);
  size_t size = 0;
  const char *bytes = glnn_check_string(L, 2, "a file's contents", &size);
  glnn_error error;
  if (!glnn_file_replace(path, bytes, size, lua_toboolean(L, 3), &error)) glnn_raise(L, "%s", error.text);
  return 0;
}

static int real_path(lua_State *L) {
  const char *path = glnn_check_path(L, 1);
  char resolved[GLNN_PATH_SIZE];
  if (!glnn_file_resolve(path, resolved)) glnn_raise(L, "cannot read '%.1500s': %s", path, strerror(errno));
  lua_pushstring(L, resolved);
  return 1;
}

static int make_folder(lua_State *L) {
  lua_pushboolean(L, glnn_folder_make(glnn_check_path(L, 1)));
  return 1;
}

static int touch(lua_State *L) {
  lua_pushboolean(L, glnn_path_touch(glnn_check_path(L, 1)));
  return 1;
}

static int remove_file(lua_State *L) {
  lua_pushboolean(L, glnn_path_remove(glnn_check_path(L, 1)));
  return 1;
}

static int file_status(lua_State *L) {
  static const char *const kinds[] = {
      [GLNN_REGULAR_FILE] = "file", [GLNN_FOLDER] = "folder", [GLNN_SPECIAL_FILE] = "special"};
  glnn_file_status status;
  bool found = glnn_path_status(glnn_check_path(L, 1), &status);
  if (!found) return 0;
  lua_pushstring(L, kinds[status.kind]);
  lua_pushinteger(L, (lua_Integer)status.size);
  return 2;
}

static int file_stamp(lua_State *L) {
  glnn_file_status status;
  if (!glnn_path_status(glnn_check_path(L, 1), &status)) return 0;
  char stamp[128];
  snprintf(stamp, sizeof stamp, "%.0f %.0f %.0f %.0f", (double)status.size, status.modified * 1e9, status.changed * 1e9,
           (double)status.number);
  lua_pushstring(L, stamp);
  return 1;
}

static int is_terminal(lua_State *L) {
  lua_pushboolean(L, isatty((int)glnn_check_whole(L, 1, "a standard stream's number", 0, 2)));
  return 1;
}

static int variable(lua_State *L) {
  char value[GLNN_PATH_SIZE];
  bool found = glnn_environment(glnn_check_string(L, 1, "a variable's name", NULL), value, sizeof value);
  lua_pushstring(L, found ? value : NULL);
  return 1;
}

typedef struct {
  double size, modified;
  char name[GLNN_NAME_SIZE];
} listed_file;

/* Into a box first, since an error from Lua would leave the folder open. */
static bool gather_file(void *files, const char *name, const glnn_file_status *status) {
  listed_file file = {(double)status->size, status->modified, ""};
  snprintf(file.name, sizeof file.name, "%s", name);
  glnn_error error;
  return glnn_bytes_append(files, &file, sizeof file, &error);
}

static int list_files(lua_State *L) {
  const char *path = glnn_check_path(L, 1);
  glnn_bytes *box = glnn_push_bytes_box(L);
  glnn_folder_visit(path, gather_file, box);
  const listed_file *files = (const listed_file *)box->data;
  lua_newtable(L);
  for (size_t index = 0; index < box->size / sizeof *files; index++) {
    lua_createtable(L, 0, 3);
    lua_pushstring(L, files[index].name);
    lua_setfield(L, -2, "name");
    lua_pushnumber(L, files[index].size);
    lua_setfield(L, -2, "size");
    lua_pushnumber(L, files[index].modified);
    lua_setfield(L, -2, "modified");
    lua_rawseti(L, -2, (int)index + 1);
  }
  glnn_bytes_free(box);
  return 1;
}

void glnn_register_store(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"encode", glnn_store_encode},
      {"decode", glnn_store_decode},
      {"read_file", read_file},
      {"replace_file", replace_file},
      {"start_replacing", glnn_store_start_replacing},
      {"real_path", real_path},
      {"make_folder", make_folder},
      {"touch", touch},
      {"list_files", list_files},
      {"remove_file", remove_file},
      {"status", file_status},
      {"stamp", file_stamp},
      {"variable", variable},
      {"is_terminal", is_terminal},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  lua_setfield(L, -2, "store");
  lua_pushcfunction(L, hash);
  lua_setfield(L, -2, "hash");
}
