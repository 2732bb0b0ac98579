#include "gl/recovery.h"

#include <stdlib.h>
#include <string.h>

bool glnn_object_restore(glnn_object *object, glnn_error *error) {
  if (!object->absent) return true;
  if (object->class->restore == NULL)
    return glnn_fail(error, "memory that was wrapped or imported went with the old context; make it again");
  object->absent = false; /* from here on it may own GL names, so it has to be destroyed */
  if (object->class->restore(object, error) && glnn_context_check(object->context, error)) {
    if (object->forgoes_backup && object->contents == GLNN_BACKED_UP) glnn_backup_drop(object);
    return true;
  }
  if (object->class->destroy != NULL) object->class->destroy(object, true);
  object->absent = true;
  return false;
}

bool glnn_object_make_present(glnn_object *object, glnn_error *error) {
  glnn_context *context = object->context;
  return !object->absent ||
         (glnn_context_enter(context, error) && glnn_context_leave(context, glnn_object_restore(object, error), error));
}

void glnn_backup_drop(glnn_object *object) {
  if (object->contents == GLNN_COMPUTED) return;
  free(object->backup);
  object->backup = NULL;
  object->contents = GLNN_COMPUTED;
}

void glnn_backup_forgo(glnn_object *object) {
  object->forgoes_backup = true;
  if (!object->absent) glnn_backup_drop(object);
}

/* Without room for a backup, the contents count as computed. */
void glnn_backup_write(glnn_object *object, size_t offset, size_t size, const void *bytes, bool whole) {
  if (!object->context->recovers || object->class->restore == NULL || size == 0) return;
  bool is_known = !object->forgoes_backup && (whole || object->contents == GLNN_BACKED_UP);
  if (is_known && object->backup == NULL) object->backup = calloc(object->bytes, 1);
  if (!is_known || object->backup == NULL) {
    glnn_backup_drop(object);
    return;
  }
  memcpy(object->backup + offset, bytes, size);
  object->contents = GLNN_BACKED_UP;
}

bool glnn_backup_check(const glnn_object *object, glnn_error *error) {
  return object->contents != GLNN_LOST ||
         glnn_fail(error, "computed contents were lost when the context was reset or replaced; compute them again");
}

void glnn_objects_abandon(glnn_context *context) {
  bool any_lost = false;
  glnn_objects_destroy_retired(context, false);
  for (glnn_object *object = context->live; object != NULL; object = object->next) {
    if (!object->absent && object->class->destroy != NULL) object->class->destroy(object, false);
    object->absent = true;
    if (object->class->save == NULL || object->contents != GLNN_COMPUTED) continue;
    object->contents = GLNN_LOST;
    any_lost = true;
  }
  if (any_lost) context->losses++;
}

static bool save(glnn_object *object, glnn_error *error) {
  char *bytes = calloc(object->bytes, 1);
  if (bytes == NULL) return glnn_fail(error, "out of memory");
  if (!object->class->save(object, bytes, error) || !glnn_context_check(object->context, error)) {
    free(bytes);
    return false;
  }
  object->backup = bytes;
  object->contents = GLNN_BACKED_UP;
  return true;
}

bool glnn_objects_save(glnn_context *context, glnn_error *error) {
  if (!glnn_context_enter(context, error)) return false;
  bool ok = true;
  for (glnn_object *object = context->live; ok && object != NULL; object = object->next) {
    if (object->class->save != NULL && object->contents == GLNN_COMPUTED) ok = save(object, error);
  }
  return glnn_context_leave(context, ok, error);
}

/* A program waits for a dispatch that needs it, since many are only kept in case. */
static bool is_due(const glnn_object *object) {
  return object->absent && object->class->restore != NULL && object->class->tally != GLNN_PROGRAM;
}

bool glnn_objects_restore(glnn_context *context, double seconds, size_t *left, glnn_error *error) {
  double deadline = glnn_clock() + seconds;
  if (!glnn_context_enter(context, error)) return false;
  bool ok = true, has_time = true;
  *left = 0;
  for (glnn_object *object = context->live; ok && object != NULL; object = object->next) {
    if (!is_due(object)) continue;
    if (has_time) {
      ok = glnn_object_restore(object, error);
      has_time = glnn_clock() < deadline;
    } else {
      ++*left;
    }
  }
  return glnn_context_leave(context, ok, error);
}
