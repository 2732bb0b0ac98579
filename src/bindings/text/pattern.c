/* Regular expressions, through PCRE2. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "bindings/text/module.h"
#include "text/unicode.h"

static const char type_name[] = "glnn.Pattern";

typedef struct {
  pcre2_code *code;
  pcre2_match_data *match;
} pattern;

_Noreturn static void refuse(lua_State *L, const char *what, int code) {
  PCRE2_UCHAR reason[256];
  pcre2_get_error_message(code, reason, sizeof reason);
  glnn_raise(L, "unsupported %s: %s", what, (const char *)reason);
}

static bool find(lua_State *L, const pattern *self, glnn_span text, size_t from) {
  /* The first search checks all of the text. A check at each would take quadratic time. */
  uint32_t options = from > 0 ? PCRE2_NO_UTF_CHECK : 0;
  int result = pcre2_match(self->code, text.data, text.size, from, options, self->match, NULL);
  if (result == PCRE2_ERROR_JIT_STACKLIMIT) /* the interpreter backtracks on the heap instead */
    result = pcre2_match(self->code, text.data, text.size, from, options | PCRE2_NO_JIT, self->match, NULL);
  if (result < 0 && result != PCRE2_ERROR_NOMATCH) refuse(L, "text for this tokenizer's pattern", result);
  return result >= 0;
}

static int matches(lua_State *L) {
  const pattern *self = luaL_checkudata(L, 1, type_name);
  luaL_argcheck(L, self->match != NULL, 1, "the pattern was collected");
  glnn_span text = glnn_check_text(L, 2);
  lua_newtable(L);
  int count = 0;
  for (size_t from = 0; from < text.size && find(L, self, text, from);) {
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(self->match);
    size_t start = bounds[0], end = bounds[1];
    lua_pushinteger(L, (lua_Integer)start + 1);
    lua_rawseti(L, -2, ++count);
    lua_pushinteger(L, (lua_Integer)end);
    lua_rawseti(L, -2, ++count);
    bool is_empty = end <= start;
    from = is_empty && start < text.size ? start + glnn_character_at(text, start).size : end;
  }
  return 1;
}

static int collect(lua_State *L) {
  pattern *self = luaL_checkudata(L, 1, type_name);
  pcre2_match_data_free(self->match);
  pcre2_code_free(self->code);
  *self = (pattern){0};
  return 0;
}

int glnn_new_pattern(lua_State *L) {
  static const luaL_Reg methods[] = {{"matches", matches}, {"__gc", collect}, {NULL, NULL}};
  glnn_span source = glnn_check_text(L, 1);
  uint32_t options =
      PCRE2_UTF | (lua_toboolean(L, 2) ? PCRE2_LITERAL : PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C);
  pattern *self = glnn_push_object(L, sizeof *self, type_name, methods);
  int code = 0;
  PCRE2_SIZE offset = 0;
  self->code = pcre2_compile(source.data, source.size, options, &code, &offset, NULL);
  if (self->code == NULL) refuse(L, lua_pushfstring(L, "pattern '%s'", (const char *)source.data), code);
  pcre2_jit_compile(self->code, PCRE2_JIT_COMPLETE); /* where it fails, matching is only slower */
  self->match = pcre2_match_data_create(1, NULL);
  if (self->match == NULL) glnn_raise(L, "not enough memory");
  return 1;
}
