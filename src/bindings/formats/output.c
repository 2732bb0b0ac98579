#include "bindings/formats/output.h"

#include <string.h>

#include "formats/header.h"
#include "formats/output.h"

/* The stack during a pass. The open tables follow, innermost last. */
enum { JOB = 1, FILE_STRING, NAME_SETS, RESULTS };

/* Roughly the bytes that Lua takes for each. */
enum { VALUE_COST = 48, STRING_COST = 32, TABLE_COST = 80 };

typedef struct {
  glnn_reader reader;
  glnn_pass pass;
  bool wants_more;
} job;

static void push_bytes(glnn_reader *reader, glnn_bytes bytes) {
  glnn_spend(reader, (uint64_t)bytes.size + STRING_COST);
  lua_pushlstring(reader->host, bytes.size > 0 ? (const char *)bytes.data : "", bytes.size);
}

static void push_table(glnn_reader *reader) {
  glnn_spend(reader, TABLE_COST);
  luaL_checkstack(reader->host, 8, "glnn: a file nests too deeply");
  lua_newtable(reader->host);
}

/* Pops a value into the table at `table`, which is a negative index. */
static void store_in(glnn_reader *reader, int table, const char *key) {
  lua_State *L = reader->host;
  glnn_spend(reader, VALUE_COST + (key == GLNN_NEXT ? 0 : strlen(key)));
  if (key == GLNN_NEXT) {
    lua_rawseti(L, table, (int)lua_rawlen(L, table) + 1);
  } else {
    lua_setfield(L, table, key);
  }
}

static void store(glnn_reader *reader, const char *key) { store_in(reader, -2, key); }

void glnn_begin(glnn_reader *reader, const char *key) {
  push_table(reader);
  lua_pushvalue(reader->host, -1);
  store_in(reader, -3, key);
}

void glnn_begin_named(glnn_reader *reader, glnn_bytes key) {
  push_table(reader);
  push_bytes(reader, key);
  lua_pushvalue(reader->host, -2);
  lua_rawset(reader->host, -4);
}

void glnn_end(glnn_reader *reader) { lua_pop(reader->host, 1); }

bool glnn_has(glnn_reader *reader, const char *key) {
  lua_getfield(reader->host, -1, key);
  bool found = !lua_isnil(reader->host, -1);
  lua_pop(reader->host, 1);
  return found;
}

void glnn_put_boolean(glnn_reader *reader, const char *key, bool value) {
  lua_pushboolean(reader->host, value);
  store(reader, key);
}

void glnn_put_integer(glnn_reader *reader, const char *key, int64_t value) {
  const int64_t largest = (int64_t)1 << 53;
  int64_t clamped = value > largest ? largest : value < -largest ? -largest : value;
#if LUA_VERSION_NUM == 501
  lua_pushnumber(reader->host, (lua_Number)clamped); /* its lua_Integer may have 32 bits */
#else
  lua_pushinteger(reader->host, clamped);
#endif
  store(reader, key);
}

void glnn_put_number(glnn_reader *reader, const char *key, double value) {
  lua_pushnumber(reader->host, value);
  store(reader, key);
}

void glnn_put_bytes(glnn_reader *reader, const char *key, glnn_bytes value) {
  push_bytes(reader, value);
  store(reader, key);
}

void glnn_put_text(glnn_reader *reader, const char *key, const char *value) {
  if (value != NULL) glnn_put_bytes(reader, key, glnn_from_text(value));
}

void glnn_put_file(glnn_reader *reader, const char *key) {
  lua_pushvalue(reader->host, FILE_STRING);
  store(reader, key);
}

glnn_names glnn_names_create(glnn_reader *reader) {
  glnn_names names = {(int)lua_rawlen(reader->host, NAME_SETS) + 1};
  push_table(reader);
  lua_rawseti(reader->host, NAME_SETS, names.id);
  return names;
}

bool glnn_names_add(glnn_reader *reader, glnn_names names, glnn_bytes name) {
  lua_State *L = reader->host;
  glnn_spend(reader, VALUE_COST);
  lua_rawgeti(L, NAME_SETS, names.id);
  push_bytes(reader, name);
  lua_pushvalue(L, -1);
  lua_rawget(L, -3);
  bool is_new = lua_isnil(L, -1);
  lua_pop(L, 1);
  lua_pushboolean(L, true);
  lua_rawset(L, -3);
  lua_pop(L, 1);
  return is_new;
}

void glnn_abandon(glnn_reader *reader, const char *verdict, const char *reason) {
  glnn_raise(reader->host, "%s %s: %s", verdict, reader->subject, reason);
}

uint64_t glnn_whole_size(const glnn_reader *reader) {
  const job *current = lua_touserdata(reader->host, JOB);
  return current->pass.whole_size > reader->file.size ? current->pass.whole_size : reader->file.size;
}

void glnn_ask_for_more(glnn_reader *reader) {
  job *current = lua_touserdata(reader->host, JOB);
  current->wants_more = true;
  glnn_abandon(reader, "incomplete", "its header goes on");
}

static int run_protected(lua_State *L) {
  job *current = lua_touserdata(L, JOB);
  if (current->reader.file.size > GLNN_LIMIT_FILE_BYTES)
    glnn_unsupported(&current->reader, "it is past the limit of %d bytes", GLNN_LIMIT_FILE_BYTES);
  lua_newtable(L);
  lua_newtable(L);
  current->pass.run(&current->reader, current->pass.settings);
  int count = (int)lua_rawlen(L, RESULTS);
  for (int i = 1; i <= count; i++) lua_rawgeti(L, RESULTS, i);
  return count;
}

glnn_bytes glnn_check_input(lua_State *L, int index) {
  glnn_bytes bytes;
  bytes.data = (const uint8_t *)glnn_check_string(L, index, "bytes", &bytes.size);
  return bytes;
}

int glnn_run_pass(lua_State *L, int index, glnn_pass pass) {
  job current = {glnn_reader_start(pass.subject, glnn_check_input(L, index), L), pass, false};
  int top = lua_gettop(L);
  lua_pushcfunction(L, run_protected);
  lua_pushlightuserdata(L, &current);
  lua_pushvalue(L, index);
  int status = lua_pcall(L, 2, LUA_MULTRET, 0);
  glnn_reader_release(&current.reader);
  if (current.wants_more) return 0;
  if (status == LUA_ERRMEM) glnn_raise(L, "cannot handle this %s: not enough memory", pass.subject);
  return status == 0 ? lua_gettop(L) - top : lua_error(L);
}
