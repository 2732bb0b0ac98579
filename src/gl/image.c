#include "gl/image.h"

/* Makes a framebuffer that reads `texture`, which the caller deletes. */
static GLuint read_from(const glnn_texture *texture) {
  GLuint framebuffer = 0;
  glGenFramebuffers(1, &framebuffer);
  glnn_bind_read_framebuffer(&texture->object.context->state, framebuffer);
  glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture->name, 0);
  return framebuffer;
}

static glnn_filters swap_filters(const glnn_texture *texture, glnn_filters filters) {
  glnn_filters old = {0};
  glnn_bind_texture(&texture->object.context->state, 0, texture->target, texture->name);
  glGetTexParameteriv(texture->target, GL_TEXTURE_MIN_FILTER, &old.minifying);
  glGetTexParameteriv(texture->target, GL_TEXTURE_MAG_FILTER, &old.magnifying);
  glTexParameteri(texture->target, GL_TEXTURE_MIN_FILTER, filters.minifying);
  glTexParameteri(texture->target, GL_TEXTURE_MAG_FILTER, filters.magnifying);
  return old;
}

/* A copy through a framebuffer would convert sRGB, or refuse it. This one needs complete textures, as an image does. */
static void copy_bytes(const glnn_texture *target, const glnn_texture *source) {
  const glnn_texture *borrowed = target->borrowed ? target : source;
  glnn_filters filters = swap_filters(borrowed, (glnn_filters){GL_NEAREST, GL_NEAREST});
  target->object.context->features.copy_image(source->name, GL_TEXTURE_2D, 0, 0, 0, 0, target->name, GL_TEXTURE_2D, 0,
                                              0, 0, 0, target->shape.width, target->shape.height, 1);
  swap_filters(borrowed, filters);
}

/* Through a framebuffer, since ES 3.1 has no other copy between textures. */
static void copy(const glnn_texture *target, const glnn_texture *source) {
  glnn_context *context = target->object.context;
  glnn_hazards_await(&context->hazards, target->name, GLNN_USE_TEXTURE_UPDATE);
  if (target->shape.format != source->shape.format) {
    copy_bytes(target, source);
    return;
  }
  GLuint framebuffer = read_from(source);
  glnn_bind_texture(&context->state, 0, GL_TEXTURE_2D, target->name);
  glCopyTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 0, 0, target->shape.width, target->shape.height);
  glDeleteFramebuffers(1, &framebuffer);
}

static bool check_copyable(glnn_texture *texture, glnn_error *error) {
  if (!glnn_texture_check_exists(texture, error)) return false;
  bool renderable = false;
  if (texture->target == GL_TEXTURE_2D) {
    GLuint framebuffer = read_from(texture);
    renderable = glCheckFramebufferStatus(GL_READ_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
    glDeleteFramebuffers(1, &framebuffer);
  }
  return renderable || glnn_fail(error,
                                 "an image needs an immutable texture (from glTexStorage), or a 2-D one that can be "
                                 "drawn into; this one, in %s, can only be sampled",
                                 texture->shape.format->name);
}

const glnn_format *glnn_image_format(const glnn_texture *texture) {
  return texture->shape.format->internal == GL_SRGB8_ALPHA8 ? glnn_format_of(GL_RGBA8) : texture->shape.format;
}

bool glnn_image_prepare(glnn_texture *texture, glnn_error *error) {
  glnn_context *context = texture->object.context;
  bool bindable = texture->immutable || (context->features.desktop && !texture->unsized);
  glnn_texture_shape shape = texture->shape;
  shape.format = glnn_image_format(texture);
  bool is_srgb = shape.format != texture->shape.format;
  if ((bindable && !is_srgb) || texture->stand_in != NULL) return true;
  if (is_srgb && context->features.copy_image == NULL)
    return glnn_fail(error, "unsupported sRGB target: the device lacks GL_EXT_copy_image; use a texture in rgba8");
  if (!glnn_context_enter(context, error) || !glnn_context_leave(context, check_copyable(texture, error), error))
    return false;
  texture->stand_in = glnn_texture_create(context, &shape, true, error);
  return texture->stand_in != NULL;
}

GLuint glnn_image_name(const glnn_texture *texture) {
  return texture->stand_in != NULL ? texture->stand_in->name : texture->name;
}

static bool may_be_incomplete(const glnn_texture *texture) {
  const glnn_features *features = &texture->object.context->features;
  return texture->borrowed && !(texture->immutable && glnn_texture_is_filterable(features, texture->shape.format));
}

void glnn_image_begin(glnn_image *image) {
  const glnn_texture *texture = image->texture;
  if (texture->stand_in != NULL) {
    copy(texture->stand_in, texture); /* even for writing only, since a shader may leave some texels alone */
  } else if (may_be_incomplete(texture)) {
    image->filters = swap_filters(texture, (glnn_filters){GL_NEAREST, GL_NEAREST});
  }
}

void glnn_image_end(const glnn_image *image) {
  const glnn_texture *texture = image->texture;
  if (texture->stand_in == NULL) {
    if (may_be_incomplete(texture)) swap_filters(texture, image->filters);
  } else if (image->access != GL_READ_ONLY) {
    glMemoryBarrier(GL_FRAMEBUFFER_BARRIER_BIT | GL_TEXTURE_UPDATE_BARRIER_BIT);
    copy(texture, texture->stand_in);
  }
}
