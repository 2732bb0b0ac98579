#include "gl/dma_buf.h"

#include <string.h>

typedef struct {
  const char *fourcc;
  GLenum internal;
  int pixel_bytes;
} plane_format;

/* The driver puts the channels in GL's order. */
static const plane_format formats[] = {
    {"AB24", GL_RGBA8, 4}, {"AR24", GL_RGBA8, 4}, {"XB24", GL_RGB8, 4},
    {"XR24", GL_RGB8, 4},  {"GR88", GL_RG8, 2},   {"R8", GL_R8, 1},
};

static void destroy(glnn_object *object, bool current) {
  if (current) glDeleteTextures(1, &((glnn_texture *)object)->name);
}

static void drop(glnn_object *object) { glnn_object_release(((glnn_texture *)object)->stand_in); }

static const glnn_class imported_class = {
    .size = sizeof(glnn_texture), .tally = GLNN_TEXTURE, .drop = drop, .destroy = destroy};

/* A short code is padded with spaces. */
static const plane_format *find_format(const char *fourcc, glnn_error *error) {
  for (size_t i = 0; i < GLNN_COUNT(formats); i++) {
    size_t length = strlen(formats[i].fourcc);
    if (strncmp(fourcc, formats[i].fourcc, length) == 0 && fourcc[length + strspn(fourcc + length, " ")] == '\0')
      return &formats[i];
  }
  glnn_fail(error, "unsupported fourcc '%.20s': import a frame's planes one by one, each as one of", fourcc);
  for (size_t i = 0; i < GLNN_COUNT(formats); i++) glnn_fail_more(error, " %s", formats[i].fourcc);
  return NULL;
}

static uint32_t code_of(const char *fourcc) {
  uint32_t code = 0;
  for (size_t i = 0; i < 4; i++) code |= (uint32_t)(i < strlen(fourcc) ? fourcc[i] : ' ') << (8 * i);
  return code;
}

/* A software driver would read past the end. Only the driver knows the size of a layout that a modifier names. */
static bool check_extent(const glnn_dma_buf *plane, const plane_format *format, glnn_error *error) {
  int64_t row = (int64_t)plane->width * format->pixel_bytes, size = glnn_descriptor_size(plane->fd);
  if (plane->stride < row)
    return glnn_fail(error, "a stride of %d is less than a row's %.0f bytes", plane->stride, (double)row);
  int64_t end = plane->offset + (int64_t)plane->stride * (plane->height - 1) + row;
  return plane->modifier != 0 || size < 0 || end <= size ||
         glnn_fail(error, "the picture ends at byte %.0f, but the dma-buf has %.0f", (double)end, (double)size);
}

/* Not through glEGLImageTargetTexStorageEXT, with which Mesa's writes do not arrive. */
static bool attach(glnn_texture *texture, const glnn_dma_buf *plane, glnn_error *error) {
  glnn_context *context = texture->object.context;
  if (!glnn_features_have(&context->features, "GL_OES_EGL_image"))
    return glnn_fail(error, "unsupported import: the driver lacks GL_OES_EGL_image");
  void *image = glnn_dma_buf_open(plane, error);
  if (image == NULL) return false;
  glGenTextures(1, &texture->name);
  glnn_bind_texture(&context->state, 0, GL_TEXTURE_2D, texture->name);
  glEGLImageTargetTexture2DOES(GL_TEXTURE_2D, image);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR); /* for a host that draws with it */
  glnn_dma_buf_close(image);
  return glnn_context_check(context, error) || glnn_fail_more(error, " on importing descriptor %d", plane->fd);
}

glnn_texture *glnn_texture_import(glnn_context *context, glnn_dma_buf plane, const char *fourcc, bool linear,
                                  glnn_error *error) {
  const plane_format *format = find_format(fourcc, error);
  if (format == NULL) return NULL;
  glnn_texture_shape shape = {plane.width, plane.height, 0, glnn_format_of(format->internal), linear};
  if (!glnn_texture_check_size(&context->features.limits, &shape, error)) return NULL;
  plane.fourcc = code_of(format->fourcc);
  if (plane.stride == 0) plane.stride = plane.width * format->pixel_bytes;
  if (!check_extent(&plane, format, error)) return NULL;
  glnn_texture *texture = glnn_object_create(context, &imported_class, 0, error);
  if (texture == NULL) return NULL;
  texture->shape = shape;
  texture->target = GL_TEXTURE_2D;
  texture->unsized = true;
  bool made = glnn_context_enter(context, error) && glnn_context_leave(context, attach(texture, &plane, error), error);
  return glnn_object_keep_if(made, texture);
}
