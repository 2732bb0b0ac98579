/* Compiles one shader at a time on another thread, in a context of its own. The result is a program binary, and an
 * entry in the driver's own cache of machine code, so that the caller's thread has only to load them. */
#ifndef GLNN_GL_COMPILER_H
#define GLNN_GL_COMPILER_H

#include "gl/warm.h"

typedef struct glnn_compiler glnn_compiler;

/* Fails if the driver has no program binaries, or refuses a second context. */
glnn_compiler *glnn_compiler_create(glnn_context *context, glnn_error *error);

/* Drops the last result. Fails while it is busy, and once its context has been replaced. Unless `hurried`, the
 * compiler stays busy until the driver's cache is seen to have the machine code. */
bool glnn_compiler_start(glnn_compiler *compiler, const char *source, size_t size, const glnn_texture_hint *hints,
                         size_t hint_count, bool hurried, glnn_error *error);

bool glnn_compiler_is_busy(glnn_compiler *compiler);

/* Waits for what glnn_binary_save gives, which lasts until the next start. NULL if the shader did not compile. */
const void *glnn_compiler_result(glnn_compiler *compiler, size_t *size);

#endif
