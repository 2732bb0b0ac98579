#include "gl/current.h"

glnn_native glnn_native_current(void) {
  glnn_native native = glnn_own_system->current();
  if (native.context != NULL || glnn_other_system == NULL) return native;
  /* Only a current context gives a version. Asking for that spares a search for the other library on every call. */
  bool may_be_current = !glnn_gl_is_loaded() || glGetString(GL_VERSION) != NULL;
  return may_be_current ? glnn_other_system->current() : native;
}

bool glnn_native_switch(const glnn_native *from, const glnn_native *to) {
  if (from->context == to->context) return true;
  /* No window system takes the thread over from another. */
  bool release = from->context != NULL && (to->context == NULL || from->system != to->system);
  if (release && !from->system->make_current(&(glnn_native){.display = from->display})) return false;
  if (to->context == NULL || to->system->make_current(to)) return true;
  if (from->context != NULL) from->system->make_current(from);
  return false;
}
