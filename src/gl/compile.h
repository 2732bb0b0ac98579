/* From GLSL to a linked GL program. */
#ifndef GLNN_GL_COMPILE_H
#define GLNN_GL_COMPILE_H

#include "gl/features.h"

/* Inside a call. Returns 0 on failure, with the driver's log and the line that it blames. */
GLuint glnn_compile(const glnn_features *features, const char *source, glnn_error *error);

#endif
