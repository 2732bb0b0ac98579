#include "bindings/quirks.h"

#include "bindings/fields.h"
#include "bindings/handle.h"

void glnn_push_quirks(lua_State *L, const glnn_quirks *quirks) {
  lua_newtable(L);
#define SET(name, test, reason)                                                                                        \
  if (quirks->name) glnn_set_string(L, #name, reason);
  GLNN_QUIRKS(SET)
#undef SET
}

int glnn_core_quirks(lua_State *L) {
  const char *renderer = glnn_check_string(L, 1, "renderer", NULL);
  const char *vendor = glnn_check_string(L, 2, "vendor", NULL);
  const char *changes = lua_isnoneornil(L, 3) ? NULL : glnn_check_string(L, 3, "changes", NULL);
  const char *version = lua_isnoneornil(L, 4) ? "" : glnn_check_string(L, 4, "version", NULL);
  glnn_quirks quirks = {0}, named;
  glnn_error error;
  glnn_require(L, glnn_quirks_find(&quirks, &named, (glnn_driver_names){renderer, vendor, version}, changes, &error),
               &error);
  glnn_push_quirks(L, &quirks);
  return 1;
}

int glnn_context_add_quirk(lua_State *L) {
  const char *name = glnn_check_string(L, 2, "a quirk's name", NULL);
  if (!glnn_features_add_quirk(&glnn_check_context(L, 1)->features, name))
    glnn_raise(L, "no quirk is called '%.80s'", name);
  return 0;
}
