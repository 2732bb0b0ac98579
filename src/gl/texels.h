/* A buffer that a shader declares as an imageBuffer. llvmpipe reads one many times as fast as a storage block. */
#ifndef GLNN_GL_TEXELS_H
#define GLNN_GL_TEXELS_H

#include "gl/program.h"

/* Inside a call: binds a range of a buffer to the slot, through a new texture that the caller deletes once it has
 * dispatched. No such texture is kept, since it would keep its buffer's memory. */
GLuint glnn_texels_bind(glnn_context *context, const glnn_slot *slot, GLuint buffer, size_t offset, size_t size);

#endif
