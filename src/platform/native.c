#include "platform/native.h"

#include <string.h>

bool glnn_native_refused(glnn_api api, glnn_error *error) {
  static const char *const names[] = {
      [GLNN_ANY_API] = "an OpenGL ES 3.1 context, and an OpenGL 4.3 one",
      [GLNN_ES] = "an OpenGL ES 3.1 context",
      [GLNN_DESKTOP] = "an OpenGL 4.3 context",
  };
  return glnn_fail(error, "the driver refuses %s", names[api]);
}

bool glnn_has_word(const char *list, const char *word) {
  size_t length = strlen(word);
  for (const char *at = list; at != NULL && (at = strstr(at, word)) != NULL; at += length) {
    if ((at == list || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0')) return true;
  }
  return false;
}
