/* How objects outlive their GL context. When a context that recovers is lost or replaced, each of its objects becomes
 * absent: its struct stays, and what the driver held is made again at its next use.
 *
 * What the host wrote comes back, from a backup in host memory. What the device computed comes back only if it was
 * saved beforehand; otherwise it is lost, and reading it is an error until it is written again. */
#ifndef GLNN_GL_RECOVERY_H
#define GLNN_GL_RECOVERY_H

#include "gl/context.h"

/* Inside a call: makes it again if it is absent. */
bool glnn_object_restore(glnn_object *object, glnn_error *error);

/* The same, outside a call. */
bool glnn_object_make_present(glnn_object *object, glnn_error *error);

/* Notes that the host has written `size` bytes at `offset`, which may be the `whole` of the contents. */
void glnn_backup_write(glnn_object *object, size_t offset, size_t size, const void *bytes, bool whole);

/* Notes that the device writes it. */
void glnn_backup_drop(glnn_object *object);

/* From now on, what the host writes counts as computed too. */
void glnn_backup_forgo(glnn_object *object);

/* Refuses to read contents that were lost. */
bool glnn_backup_check(const glnn_object *object, glnn_error *error);

/* For the context, once its GL context is gone. */
void glnn_objects_abandon(glnn_context *context);

/* Backs up what the device has computed, ahead of a replacement. */
bool glnn_objects_save(glnn_context *context, glnn_error *error);

/* Restores absent objects for about `seconds`, and at least one. Gives how many are `left`. */
bool glnn_objects_restore(glnn_context *context, double seconds, size_t *left, glnn_error *error);

#endif
