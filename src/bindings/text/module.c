/* The glnn.tokens module. lua/glnn/types/tokens.lua describes it. */
#include "bindings/text/module.h"

#include "text/charsmap.h"
#include "text/unicode.h"

glnn_span glnn_check_text(lua_State *L, int index) {
  glnn_span text;
  text.data = (const uint8_t *)glnn_check_string(L, index, "text", &text.size);
  if (text.size > GLNN_LIMIT_TEXT_BYTES)
    glnn_raise(L, "unsupported text: it is past the limit of %d bytes", GLNN_LIMIT_TEXT_BYTES);
  return text;
}

void *glnn_push_memory(lua_State *L, size_t count, size_t size) {
  if (count > SIZE_MAX / size) glnn_raise(L, "not enough memory");
  return memset(lua_newuserdata(L, count * size), 0, count * size);
}

void *glnn_push_object(lua_State *L, size_t size, const char *name, const luaL_Reg *methods) {
  void *object = glnn_push_memory(L, 1, size);
  if (luaL_newmetatable(L, name)) {
    luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
  }
  lua_setmetatable(L, -2);
  return object;
}

int32_t glnn_whole_item(lua_State *L, int index, size_t item, int32_t least, int32_t most) {
  lua_rawgeti(L, index, (int)item);
  int32_t number = (int32_t)glnn_check_whole(L, -1, "an id", least, most);
  lua_pop(L, 1);
  return number;
}

size_t glnn_push_list_field(lua_State *L, int index, const char *name) {
  lua_getfield(L, index, name);
  return lua_istable(L, -1) ? lua_rawlen(L, -1) : 0;
}

static int return_text(lua_State *L, const uint8_t *data, size_t size) {
  lua_pushlstring(L, (const char *)data, size);
  return 1;
}

static int rewrite(lua_State *L, void (*put)(glnn_sink *sink, glnn_span text)) {
  glnn_span text = glnn_check_text(L, 1);
  glnn_sink sink = {0};
  put(&sink, text);
  sink = (glnn_sink){glnn_push_memory(L, sink.size, 1), 0};
  put(&sink, text);
  return return_text(L, sink.data, sink.size);
}

static int repair(lua_State *L) { return rewrite(L, glnn_put_repaired); }
static int lower(lua_State *L) { return rewrite(L, glnn_put_lower_case); }
static int upper(lua_State *L) { return rewrite(L, glnn_put_upper_case); }

static int unfinished(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)glnn_unfinished_size(glnn_check_text(L, 1)));
  return 1;
}

static int normalize(lua_State *L) {
  static const char *const forms[] = {"NFD", "NFC", "NFKD", "NFKC", NULL};
  glnn_span text = glnn_check_text(L, 1);
  int chosen = luaL_checkoption(L, 2, NULL, forms);
  glnn_normal_form form = {.compose = chosen % 2 == 1, .compatibility = chosen >= 2};
  glnn_span result = glnn_normalize(text, form, glnn_push_memory(L, glnn_normalize_memory(text, form), 1));
  return return_text(L, result.data, result.size);
}

static int map_characters(lua_State *L) {
  glnn_span text = glnn_check_text(L, 1);
  glnn_charsmap map;
  if (!glnn_charsmap_open(&map, glnn_check_text(L, 2))) glnn_raise(L, "damaged tokenizer: its charsmap is cut short");
  glnn_sink sink = {0};
  glnn_put_mapped(&sink, &map, text);
  sink = (glnn_sink){glnn_push_memory(L, sink.size, 1), 0};
  glnn_put_mapped(&sink, &map, text);
  return return_text(L, sink.data, sink.size);
}

GLNN_EXPORT int luaopen_glnn_tokens(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"repair", repair},
      {"unfinished", unfinished},
      {"lower", lower},
      {"upper", upper},
      {"normalize", normalize},
      {"map_characters", map_characters},
      {"pattern", glnn_new_pattern},
      {"vocabulary", glnn_new_vocabulary},
      {"automaton", glnn_new_automaton},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
