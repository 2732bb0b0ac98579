/* glnn.lines: line editing and history for the REPL, through libedit. */
#include <editline/readline.h>
#include <locale.h>
#include <stdlib.h>

#include "bindings/support.h"

enum { KEPT_LINES = 1000 };

static int lines_read(lua_State *L) {
  const char *prompt = luaL_checkstring(L, 1);
  char *line = readline(prompt);
  if (line == NULL) return 0;
  if (line[0] != '\0') add_history(line);
  lua_pushstring(L, line);
  free(line);
  return 1;
}

/* A history that cannot be read or written is no reason to stop. */
static int lines_load_history(lua_State *L) {
  read_history(luaL_checkstring(L, 1));
  return 0;
}

static int lines_save_history(lua_State *L) {
  write_history(luaL_checkstring(L, 1));
  return 0;
}

GLNN_EXPORT int luaopen_glnn_lines(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"read", lines_read}, {"load_history", lines_load_history}, {"save_history", lines_save_history}, {NULL, NULL}};
  setlocale(LC_CTYPE, ""); /* libedit drops what the locale does not take for a character */
  using_history();
  stifle_history(KEPT_LINES);
  luaL_newlib(L, functions);
  return 1;
}
