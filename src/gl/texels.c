#include "gl/texels.h"

GLuint glnn_texels_bind(glnn_context *context, const glnn_slot *slot, GLuint buffer, size_t offset, size_t size) {
  GLuint texture = 0;
  GLenum format = slot->format->internal;
  glGenTextures(1, &texture);
  glnn_bind_texture(&context->state, 0, GL_TEXTURE_BUFFER_EXT, texture);
  PFNGLTEXBUFFERRANGEEXTPROC attach = context->features.desktop ? glTexBufferRange : glTexBufferRangeEXT;
  if (size > 0) attach(GL_TEXTURE_BUFFER_EXT, format, buffer, (GLintptr)offset, (GLsizeiptr)size);
  glnn_bind_image(&context->state, slot->unit, texture, false, slot->access, format);
  return texture;
}
