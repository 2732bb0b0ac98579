/* GL's headers and functions. None is linked: each is a pointer, filled once the first context is current. */
#ifndef GLNN_GL_API_H
#define GLNN_GL_API_H

#define GL_GLES_PROTOTYPES 0
#include <GLES3/gl31.h>

#include <GLES2/gl2ext.h>

#include "platform/system.h"

#define GLNN_COUNT(array) (sizeof(array) / sizeof *(array))

/* Desktop GL's, which the ES headers lack. */
typedef void(GL_APIENTRYP glnn_get_program_stage)(GLuint program, GLenum stage, GLenum name, GLint *value);
typedef void(GL_APIENTRYP glnn_get_subroutine)(GLenum stage, GLint location, GLuint *index);
typedef void(GL_APIENTRYP glnn_set_subroutines)(GLenum stage, GLsizei count, const GLuint *indices);

/* To the linker the names have a prefix, so that a host can link the static library beside its own GL. */
#define REQUIRED(type, name) extern type name __asm__("glnn_" #name);
#define EXTENSION REQUIRED
#include "gl/functions.h"
#undef REQUIRED
#undef EXTENSION

/* With a context current: fills the pointers, unless that is done. False if a required function is missing.
 * One set serves the whole process, since its contexts all go through one libglvnd or one Windows driver. */
bool glnn_gl_load(glnn_function (*look_up)(const char *name));

bool glnn_gl_is_loaded(void);

#endif
