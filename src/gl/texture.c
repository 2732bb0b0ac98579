#include "gl/texture.h"

#include <stdlib.h>

#include "gl/readback.h"
#include "gl/recovery.h"

static void destroy(glnn_object *object, bool current) {
  if (current) glDeleteTextures(1, &((glnn_texture *)object)->name);
}

static void drop_stand_in(glnn_object *object) { glnn_object_release(((glnn_texture *)object)->stand_in); }

static bool restore(glnn_object *object, glnn_error *error);
static bool save(glnn_object *object, void *bytes, glnn_error *error) {
  return glnn_read_back((glnn_texture *)object, bytes, error);
}

static const glnn_class texture_class = {
    .size = sizeof(glnn_texture), .tally = GLNN_TEXTURE, .destroy = destroy, .restore = restore, .save = save};
static const glnn_class borrowed_class = {.size = sizeof(glnn_texture), .tally = GLNN_TEXTURE, .drop = drop_stand_in};

size_t glnn_texture_bytes(const glnn_texture_shape *shape) {
  size_t slices = shape->depth > 0 ? (size_t)shape->depth : 1;
  return (size_t)shape->width * (size_t)shape->height * slices * shape->format->texel_bytes;
}

bool glnn_texture_is_filterable(const glnn_features *features, const glnn_format *format) {
  if (format->scalar != GLNN_GLSL_FLOAT) return false;
  GLenum internal = format->internal;
  bool wide = internal == GL_RGBA32F || internal == GL_RGB32F || internal == GL_RG32F || internal == GL_R32F;
  return !wide || (features->desktop && !features->minimum) ||
         glnn_features_have(features, "GL_OES_texture_float_linear");
}

static bool check_filter(const glnn_features *features, const glnn_texture_shape *shape, glnn_error *error) {
  if (!shape->linear) return true;
  if (shape->format->scalar != GLNN_GLSL_FLOAT)
    return glnn_fail(error, "an integer texture (%s) cannot have a linear filter", shape->format->name);
  return glnn_texture_is_filterable(features, shape->format) ||
         glnn_fail(error,
                   "unsupported linear filter on %s: the device lacks GL_OES_texture_float_linear; rgba16f works",
                   shape->format->name);
}

bool glnn_texture_check_size(const glnn_limits *limits, const glnn_texture_shape *shape, glnn_error *error) {
  int most = (int)(shape->depth > 0 ? limits->texture_3d_size : limits->texture_size);
  if (shape->width > most || shape->height > most || shape->depth > most)
    return glnn_fail(error, "a %d-D texture of %dx%dx%d passes the device's limit of %d a side",
                     shape->depth > 0 ? 3 : 2, shape->width, shape->height, shape->depth > 0 ? shape->depth : 1, most);
  double bytes =
      (double)shape->width * shape->height * (shape->depth > 0 ? shape->depth : 1) * (double)shape->format->texel_bytes;
  return bytes <= GLNN_MAX_ALLOCATION || glnn_fail(error, "a texture of %.0f bytes passes the limit of 2 GiB", bytes);
}

static void begin_upload(glnn_texture *texture) {
  glnn_context *context = texture->object.context;
  glnn_hazards_await(&context->hazards, texture->name, GLNN_USE_TEXTURE_UPDATE);
  glnn_bind_texture(&context->state, 0, texture->target, texture->name);
  glnn_unpack_tightly(&context->state);
}

/* A run of texels is up to three rectangles: the rest of a row, whole rows, and the start of another. */
static void upload_run(glnn_texture *texture, size_t first, size_t count, const char *bytes) {
  const glnn_format *format = texture->shape.format;
  size_t row = (size_t)texture->shape.width;
  begin_upload(texture);
  while (count > 0) {
    size_t x = first % row;
    size_t width = count < row - x ? count : row - x;
    size_t height = width == row ? count / row : 1;
    glTexSubImage2D(GL_TEXTURE_2D, 0, (GLint)x, (GLint)(first / row), (GLsizei)width, (GLsizei)height, format->layout,
                    format->type, bytes);
    first += width * height;
    count -= width * height;
    bytes += width * height * format->texel_bytes;
  }
}

static void upload(glnn_texture *texture, const void *bytes) {
  const glnn_texture_shape *shape = &texture->shape;
  begin_upload(texture);
  GLenum layout = shape->format->layout, type = shape->format->type;
  if (shape->depth > 0) {
    glTexSubImage3D(GL_TEXTURE_3D, 0, 0, 0, 0, shape->width, shape->height, shape->depth, layout, type, bytes);
  } else {
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, shape->width, shape->height, layout, type, bytes);
  }
}

static bool allocate(glnn_texture *texture, bool cleared, glnn_error *error) {
  glnn_context *context = texture->object.context;
  const glnn_texture_shape *shape = &texture->shape;
  GLenum target = texture->target;
  glGenTextures(1, &texture->name);
  glnn_bind_texture(&context->state, 0, target, texture->name);
  if (shape->depth > 0) {
    glTexStorage3D(target, 1, shape->format->internal, shape->width, shape->height, shape->depth);
  } else {
    glTexStorage2D(target, 1, shape->format->internal, shape->width, shape->height);
  }
  if (!glnn_context_check(context, error)) return false;
  /* For a host that draws with it; our own sampling goes through sampler objects. */
  glTexParameteri(target, GL_TEXTURE_MIN_FILTER, shape->linear ? GL_LINEAR : GL_NEAREST);
  glTexParameteri(target, GL_TEXTURE_MAG_FILTER, shape->linear ? GL_LINEAR : GL_NEAREST);
  glTexParameteri(target, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
  glTexParameteri(target, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
  glTexParameteri(target, GL_TEXTURE_WRAP_R, GL_CLAMP_TO_EDGE);
  if (texture->object.backup != NULL) {
    upload(texture, texture->object.backup);
    return true;
  }
  if (!cleared) return true;
  void *zeros = calloc(texture->object.bytes, 1);
  context->out_of_memory = zeros == NULL;
  if (zeros == NULL) return glnn_fail(error, "out of memory");
  upload(texture, zeros);
  free(zeros);
  return true;
}

static bool restore(glnn_object *object, glnn_error *error) { return allocate((glnn_texture *)object, true, error); }

glnn_texture *glnn_texture_create(glnn_context *context, const glnn_texture_shape *shape, bool cleared,
                                  glnn_error *error) {
  if (!glnn_texture_check_size(&context->features.limits, shape, error) ||
      !check_filter(&context->features, shape, error))
    return NULL;
  glnn_texture *texture = glnn_object_create(context, &texture_class, glnn_texture_bytes(shape), error);
  if (texture == NULL) return NULL;
  texture->shape = *shape;
  texture->target = shape->depth > 0 ? GL_TEXTURE_3D : GL_TEXTURE_2D;
  texture->immutable = true;
  bool made =
      glnn_context_enter(context, error) && glnn_context_leave(context, allocate(texture, cleared, error), error);
  if (!made && context->out_of_memory) glnn_fail_more(error, " for a texture of %zu bytes", texture->object.bytes);
  return glnn_object_keep_if(made, texture);
}

static GLint level_parameter(GLenum target, GLenum name) {
  GLint value = 0;
  glGetTexLevelParameteriv(target, 0, name, &value);
  return value;
}

/* A mutable texture may have been given no sized format, as LÖVE's are on Android. */
static GLint sized_format(GLenum target, const glnn_format *expected) {
  GLint internal = level_parameter(target, GL_TEXTURE_INTERNAL_FORMAT);
  if (internal != GL_RGBA || (expected != NULL && expected->internal == GL_RGBA)) return internal;
  switch (level_parameter(target, GL_TEXTURE_RED_SIZE)) {
  case 8: return GL_RGBA8;
  case 16: return level_parameter(target, GL_TEXTURE_RED_TYPE) == GL_FLOAT ? GL_RGBA16F : internal;
  case 32: return GL_RGBA32F;
  default: return internal;
  }
}

static bool agrees(GLint expected, GLint actual) { return expected == 0 || expected == actual; }

static bool inspect(glnn_texture *texture, const glnn_texture_shape *expected, glnn_error *error) {
  glnn_context *context = texture->object.context;
  GLuint name = texture->name;
  GLenum target = texture->target;
  if (!glIsTexture(name)) return glnn_fail(error, "%u is not the name of a texture", name);
  glnn_bind_texture(&context->state, 0, target, name);
  if (!glnn_context_check(context, error))
    return glnn_fail(error, "texture %u is not a plain %d-D texture", name, expected->depth > 0 ? 3 : 2);

  GLint immutable = 0, base_level = 0, internal = sized_format(target, expected->format);
  glGetTexParameteriv(target, GL_TEXTURE_IMMUTABLE_FORMAT, &immutable);
  glGetTexParameteriv(target, GL_TEXTURE_BASE_LEVEL, &base_level);
  glnn_texture_shape *shape = &texture->shape;
  *shape = (glnn_texture_shape){level_parameter(target, GL_TEXTURE_WIDTH), level_parameter(target, GL_TEXTURE_HEIGHT),
                                expected->depth > 0 ? level_parameter(target, GL_TEXTURE_DEPTH) : 0,
                                glnn_format_of((GLenum)internal), expected->linear};
  texture->immutable = immutable;
  texture->unsized = level_parameter(target, GL_TEXTURE_INTERNAL_FORMAT) != internal;
  if (shape->width == 0) return glnn_fail(error, "texture %u has no storage yet", name);
  if (base_level != 0) return glnn_fail(error, "unsupported base level %d of texture %u", base_level, name);
  if (shape->format == NULL) return glnn_fail(error, "unsupported format 0x%04X of texture %u", internal, name);
  if (!agrees(expected->width, shape->width) || !agrees(expected->height, shape->height) ||
      !agrees(expected->depth, shape->depth) || (expected->format != NULL && expected->format != shape->format))
    return glnn_fail(error, "texture %u is %dx%dx%d %s, which is not as described", name, shape->width, shape->height,
                     shape->depth > 0 ? shape->depth : 1, shape->format->name);
  return check_filter(&context->features, shape, error);
}

glnn_texture *glnn_texture_wrap(glnn_context *context, GLuint name, const glnn_texture_shape *expected,
                                glnn_error *error) {
  glnn_texture *texture = glnn_object_create(context, &borrowed_class, 0, error);
  if (texture == NULL) return NULL;
  texture->name = name;
  texture->borrowed = true;
  texture->target = expected->depth > 0 ? GL_TEXTURE_3D : GL_TEXTURE_2D;
  return glnn_object_keep_if(glnn_context_enter(context, error) &&
                                 glnn_context_leave(context, inspect(texture, expected, error), error),
                             texture);
}

bool glnn_texture_rewrap(glnn_texture *texture, GLuint name, glnn_error *error) {
  glnn_context *context = texture->object.context;
  if (!texture->borrowed) return glnn_fail(error, "only a wrapped texture can be wrapped again");
  if (!glnn_context_enter(context, error)) return false;
  glnn_texture found = *texture;
  found.name = name;
  if (!glnn_context_leave(context, inspect(&found, &texture->shape, error), error)) return false;
  found.object.absent = false;
  *texture = found;
  return true;
}

GLuint glnn_texture_of_host(void) {
  glnn_native host = glnn_native_current();
  bool usable = host.context != NULL && glnn_gl_load(host.system->look_up);
  return usable ? (GLuint)glnn_get_integer(GL_TEXTURE_BINDING_2D) : 0;
}

bool glnn_texture_check_exists(glnn_texture *texture, glnn_error *error) {
  if (!glnn_object_restore(&texture->object, error)) return false;
  if (texture->stand_in != NULL && !glnn_object_restore(&texture->stand_in->object, error)) return false;
  return !texture->borrowed || glIsTexture(texture->name) ||
         glnn_fail(error, "the host has deleted texture %u", texture->name);
}

static bool check_transferable(const glnn_texture *texture, glnn_error *error) {
  return texture->shape.format->pack != NULL ||
         glnn_fail(error, "unsupported transfer: a texture in %s can only be sampled", texture->shape.format->name);
}

bool glnn_texture_write(glnn_texture *texture, size_t size, const void *bytes, glnn_error *error) {
  glnn_context *context = texture->object.context;
  if (!check_transferable(texture, error)) return false;
  if (size != glnn_texture_bytes(&texture->shape))
    return glnn_fail(error, "the texture takes %zu bytes, got %zu", glnn_texture_bytes(&texture->shape), size);
  if (!glnn_context_enter(context, error)) return false;
  bool exists = glnn_texture_check_exists(texture, error);
  if (exists) upload(texture, bytes);
  if (exists) glnn_backup_write(&texture->object, 0, size, bytes, true);
  return glnn_context_leave(context, exists, error);
}

bool glnn_texture_write_run(glnn_texture *texture, size_t offset, size_t size, const void *bytes, glnn_error *error) {
  glnn_context *context = texture->object.context;
  if (!check_transferable(texture, error)) return false;
  if (texture->shape.depth > 0) return glnn_fail(error, "a 3-D texture can only be written whole");
  size_t texel = texture->shape.format->texel_bytes;
  size_t total = glnn_texture_bytes(&texture->shape);
  if (offset % texel != 0 || size % texel != 0)
    return glnn_fail(error, "%zu bytes from %zu are not whole texels of %zu bytes", size, offset, texel);
  if (offset > total || size > total - offset)
    return glnn_fail(error, "%zu bytes from %zu pass the end of a texture of %zu", size, offset, total);
  if (!glnn_context_enter(context, error)) return false;
  bool exists = glnn_texture_check_exists(texture, error);
  if (exists) upload_run(texture, offset / texel, size / texel, bytes);
  if (exists) glnn_backup_write(&texture->object, offset, size, bytes, size == total);
  return glnn_context_leave(context, exists, error);
}

bool glnn_texture_read(glnn_texture *texture, void *bytes, glnn_error *error) {
  glnn_context *context = texture->object.context;
  if (!check_transferable(texture, error) || !glnn_context_enter(context, error)) return false;
  context->stats.readbacks++;
  bool ok = glnn_texture_check_exists(texture, error) && glnn_backup_check(&texture->object, error) &&
            glnn_read_back(texture, bytes, error);
  return glnn_context_leave(context, ok, error);
}

void glnn_texture_bind(const glnn_texture *texture, GLuint unit) {
  glnn_context *context = texture->object.context;
  glnn_bind_texture(&context->state, unit, texture->target, texture->name);
  glnn_bind_sampler(&context->state, unit, context->samplers[texture->shape.linear]);
}
