/* A host's textures as images, which have stricter needs than the host's own drawing:
 * - Filters that ask for mipmaps or blending that a texture lacks make an image read zeros and drop stores, and no
 *   sampler object applies to an image. So it has the nearest filters for as long as a dispatch takes to issue.
 * - ES binds only immutable textures, and desktop GL only those of a sized format. Any other gets a stand-in, which is
 *   copied before and after a dispatch.
 * - No image is sRGB. Such a texture's stand-in is rgba8, with the same bytes. */
#ifndef GLNN_GL_IMAGE_H
#define GLNN_GL_IMAGE_H

#include "gl/texture.h"

typedef struct {
  GLint minifying, magnifying;
} glnn_filters;

/* One use in one dispatch. */
typedef struct {
  const glnn_texture *texture;
  GLenum access;
  glnn_filters filters; /* the host's */
} glnn_image;

/* Outside a call, before its first use: makes the stand-in, if it needs one. */
bool glnn_image_prepare(glnn_texture *texture, glnn_error *error);

/* The format that a shader writes it in. */
const glnn_format *glnn_image_format(const glnn_texture *texture);

/* The texture that is really bound. */
GLuint glnn_image_name(const glnn_texture *texture);

/* Inside a call, around a dispatch. Both use texture unit 0. */
void glnn_image_begin(glnn_image *image);
void glnn_image_end(const glnn_image *image);

#endif
