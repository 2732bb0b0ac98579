#include "gl/api.h"

#include <stdatomic.h>
#include <string.h>

#include "platform/thread.h"

#define REQUIRED(type, name) type name;
#define EXTENSION REQUIRED
#include "gl/functions.h"
#undef REQUIRED
#undef EXTENSION

static const struct {
  const char *name;
  void *pointer;
  bool required;
} functions[] = {
#define REQUIRED(type, name) {#name, (void *)&(name), true},
#define EXTENSION(type, name) {#name, (void *)&(name), false},
#include "gl/functions.h"
};

static atomic_bool loaded;

bool glnn_gl_is_loaded(void) { return loaded; }

static bool fill(glnn_function (*look_up)(const char *name)) {
  for (size_t i = 0; i < GLNN_COUNT(functions); i++) {
    glnn_function function = look_up(functions[i].name);
    if (function == NULL && functions[i].required) return false;
    memcpy(functions[i].pointer, (const void *)&function, sizeof function);
  }
  return true;
}

bool glnn_gl_load(glnn_function (*look_up)(const char *name)) {
  static glnn_mutex turn;
  if (loaded) return true;
  glnn_lock(&turn);
  if (!loaded) loaded = fill(look_up);
  glnn_unlock(&turn);
  return loaded;
}
