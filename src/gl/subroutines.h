/* A desktop host's choice of subroutines, which belongs to the context and which any glUseProgram resets. */
#ifndef GLNN_GL_SUBROUTINES_H
#define GLNN_GL_SUBROUTINES_H

#include "gl/api.h"

/* Every driver has the specification's limit on a stage's subroutine uniforms. */
enum { GLNN_STAGES = 6, GLNN_MAX_SUBROUTINE_UNIFORMS = 1024 };

typedef struct {
  GLint counts[GLNN_STAGES];
  GLuint chosen[GLNN_STAGES][GLNN_MAX_SUBROUTINE_UNIFORMS];
} glnn_subroutines;

/* Of the program in use or, where that is 0, of the bound pipeline's. Only for a context with ARB_shader_subroutine. */
void glnn_subroutines_save(glnn_subroutines *saved, GLuint program);

/* Once the host's program is in use again. Does nothing unless they were saved. */
void glnn_subroutines_restore(glnn_subroutines *saved);

#endif
