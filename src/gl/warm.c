#include "gl/warm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gl/buffer.h"
#include "gl/texels.h"

/* Of a size, llvmpipe's code depends only on whether it is a power of two. */
static GLsizei stand_in_size(GLint size) { return (size & (size - 1)) == 0 ? 2 : 3; }

static glnn_texture_shape shape_for(const glnn_slot *slot, const glnn_texture_hint *hints, size_t hint_count) {
  for (size_t i = 0; i < hint_count; i++) {
    if (strcmp(hints[i].name, slot->name) == 0) return hints[i].shape;
  }
  return (glnn_texture_shape){.format = slot->format != NULL ? slot->format : glnn_format_of(GL_RGBA8)};
}

static GLuint bind_stand_in(glnn_context *context, const glnn_slot *slot, glnn_texture_shape shape) {
  GLuint name = 0;
  GLsizei width = stand_in_size(shape.width), height = stand_in_size(shape.height);
  bool layered = slot->target == GL_TEXTURE_3D;
  glGenTextures(1, &name);
  /* An image's texture is made on the last unit, where it displaces no sampler's that matters. */
  GLuint unit = slot->use == GLNN_USE_SAMPLER ? slot->unit : (GLuint)context->features.limits.samplers - 1;
  glnn_bind_texture(&context->state, unit, slot->target, name);
  if (layered) {
    glTexStorage3D(slot->target, 1, shape.format->internal, width, height, stand_in_size(shape.depth));
  } else {
    glTexStorage2D(slot->target, 1, shape.format->internal, width, height);
  }
  if (slot->use == GLNN_USE_SAMPLER) {
    glnn_bind_sampler(&context->state, unit, context->samplers[shape.linear]);
  } else {
    glTexParameteri(slot->target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(slot->target, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    glnn_bind_image(&context->state, slot->unit, name, layered, slot->access, shape.format->internal);
  }
  return name;
}

static size_t largest_block(const glnn_program *program) {
  size_t size = 16;
  for (size_t i = 0; i < program->slot_count; i++) {
    if (program->slots[i].size > size) size = program->slots[i].size;
  }
  return (size + 47) / 48 * 48; /* no power of two, as no buffer of ours is where that matters */
}

/* A direct dispatch of no groups never reaches the driver's compiler; an indirect one does. */
static void dispatch_nothing(GLuint zeros) {
  GLuint previous = (GLuint)glnn_get_integer(GL_DISPATCH_INDIRECT_BUFFER_BINDING);
  glBindBuffer(GL_DISPATCH_INDIRECT_BUFFER, zeros);
  glDispatchComputeIndirect(0);
  glBindBuffer(GL_DISPATCH_INDIRECT_BUFFER, previous);
}

bool glnn_program_warm(glnn_program *program, const glnn_texture_hint *hints, size_t hint_count, glnn_error *error) {
  glnn_context *context = program->object.context;
  if (!glnn_use_program(&context->state, program->name, error)) return false;
  size_t size = largest_block(program);
  void *bytes = calloc(size, 1);
  if (bytes == NULL) return glnn_fail(error, "out of memory");
  GLuint zeros = glnn_buffer_scratch(context, GL_COPY_WRITE_BUFFER, size, bytes);
  free(bytes);

  GLuint textures[2 * GLNN_MAX_UNITS];
  GLsizei texture_count = 0;
  for (size_t i = 0; i < program->slot_count; i++) {
    const glnn_slot *slot = &program->slots[i];
    if (slot->target != 0) {
      textures[texture_count++] = bind_stand_in(context, slot, shape_for(slot, hints, hint_count));
    } else if (slot->use == GLNN_USE_TEXELS) {
      textures[texture_count++] = glnn_texels_bind(context, slot, zeros, 0, size);
    } else {
      GLenum target = slot->use == GLNN_USE_STORAGE ? GL_SHADER_STORAGE_BUFFER : GL_UNIFORM_BUFFER;
      glnn_bind_range(&context->state, target, slot->unit, zeros, 0, size);
    }
  }
  dispatch_nothing(zeros);
  glDeleteTextures(texture_count, textures);
  glDeleteBuffers(1, &zeros);
  return true;
}

bool glnn_program_warm_for(glnn_program *program, glnn_object *const *resources, glnn_error *error) {
  glnn_texture_hint hints[2 * GLNN_MAX_UNITS];
  size_t count = 0;
  for (size_t i = 0; i < program->slot_count; i++) {
    if (program->slots[i].target == 0 || resources[i] == NULL) continue;
    snprintf(hints[count].name, sizeof hints[count].name, "%s", program->slots[i].name);
    hints[count++].shape = ((const glnn_texture *)resources[i])->shape;
  }
  return glnn_program_warm(program, hints, count, error);
}
