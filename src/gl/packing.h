/* Uniforms that a shader keeps in one array of words, so that one call loads them all:
 *     // packed_uniforms: int rows ivec2 size float scale
 *     uniform ivec4 packed_uniforms[1];
 * The comment lists them in order, with no gaps. They are reflected and set by those names, and the array is not. */
#ifndef GLNN_GL_PACKING_H
#define GLNN_GL_PACKING_H

#include "gl/program.h"

#define GLNN_PACKED "packed_uniforms"

/* Replaces that array among the program's uniforms by its parts, if it has both the array and the comment. */
bool glnn_packing_reflect(glnn_program *program, glnn_error *error);

#endif
