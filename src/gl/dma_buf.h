/* A Linux dma-buf, such as a camera's or a video decoder's frame, as a texture with no copy. */
#ifndef GLNN_GL_DMA_BUF_H
#define GLNN_GL_DMA_BUF_H

#include "gl/texture.h"
#include "platform/sharing.h"

/* `fourcc` is as in drm_fourcc.h, such as "XR24". A stride of 0 means that rows have no padding. The descriptor stays
 * the caller's. */
glnn_texture *glnn_texture_import(glnn_context *context, glnn_dma_buf plane, const char *fourcc, bool linear,
                                  glnn_error *error);

#endif
