#include "gl/reflect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gl/packing.h"
#include "gl/source.h"

enum { NAME_SIZE = 1100 }; /* GLSL allows 1024 characters in an identifier */

static const struct {
  GLenum type;
  glnn_use use;
  GLenum target;
  glnn_scalar scalar;
} opaque_types[] = {
    {GL_SAMPLER_2D, GLNN_USE_SAMPLER, GL_TEXTURE_2D, GLNN_GLSL_FLOAT},
    {GL_SAMPLER_3D, GLNN_USE_SAMPLER, GL_TEXTURE_3D, GLNN_GLSL_FLOAT},
    {GL_INT_SAMPLER_2D, GLNN_USE_SAMPLER, GL_TEXTURE_2D, GLNN_GLSL_INT},
    {GL_INT_SAMPLER_3D, GLNN_USE_SAMPLER, GL_TEXTURE_3D, GLNN_GLSL_INT},
    {GL_UNSIGNED_INT_SAMPLER_2D, GLNN_USE_SAMPLER, GL_TEXTURE_2D, GLNN_GLSL_UINT},
    {GL_UNSIGNED_INT_SAMPLER_3D, GLNN_USE_SAMPLER, GL_TEXTURE_3D, GLNN_GLSL_UINT},
    {GL_IMAGE_2D, GLNN_USE_IMAGE, GL_TEXTURE_2D, GLNN_GLSL_FLOAT},
    {GL_IMAGE_3D, GLNN_USE_IMAGE, GL_TEXTURE_3D, GLNN_GLSL_FLOAT},
    {GL_INT_IMAGE_2D, GLNN_USE_IMAGE, GL_TEXTURE_2D, GLNN_GLSL_INT},
    {GL_INT_IMAGE_3D, GLNN_USE_IMAGE, GL_TEXTURE_3D, GLNN_GLSL_INT},
    {GL_UNSIGNED_INT_IMAGE_2D, GLNN_USE_IMAGE, GL_TEXTURE_2D, GLNN_GLSL_UINT},
    {GL_UNSIGNED_INT_IMAGE_3D, GLNN_USE_IMAGE, GL_TEXTURE_3D, GLNN_GLSL_UINT},
    {GL_IMAGE_BUFFER_EXT, GLNN_USE_TEXELS, 0, GLNN_GLSL_FLOAT},
    {GL_INT_IMAGE_BUFFER_EXT, GLNN_USE_TEXELS, 0, GLNN_GLSL_INT},
    {GL_UNSIGNED_INT_IMAGE_BUFFER_EXT, GLNN_USE_TEXELS, 0, GLNN_GLSL_UINT},
};

static GLuint count_active(const glnn_program *program, GLenum interface) {
  GLint count = 0;
  glGetProgramInterfaceiv(program->name, interface, GL_ACTIVE_RESOURCES, &count);
  return (GLuint)count;
}

static GLint property(const glnn_program *program, GLenum interface, GLuint index, GLenum name) {
  GLint value = 0;
  glGetProgramResourceiv(program->name, interface, index, 1, &name, 1, NULL, &value);
  return value;
}

static GLuint next_unit(const glnn_program *program, glnn_use use) {
  GLuint unit = 0;
  for (size_t i = 0; i < program->slot_count; i++) unit += program->slots[i].use == use;
  return unit;
}

static bool add_slot(glnn_program *program, const char *name, glnn_slot slot, glnn_error *error) {
  glnn_declaration declared = glnn_source_find(program->source, name);
  bool readonly = declared.readonly || slot.use == GLNN_USE_SAMPLER || slot.use == GLNN_USE_UNIFORM_BLOCK;
  slot.access = readonly ? GL_READ_ONLY : declared.writeonly ? GL_WRITE_ONLY : GL_READ_WRITE;
  slot.format = glnn_use_is_image(slot.use) ? declared.format : NULL;
  if (slot.use == GLNN_USE_TEXELS && slot.format == NULL)
    return glnn_fail(error, "the buffer image '%.80s' must name its format in its own declaration", name);
  glnn_slot *slots = realloc(program->slots, (program->slot_count + 1) * sizeof slot);
  if (slots == NULL) return glnn_fail(error, "out of memory");
  program->slots = slots;
  slot.name = strdup(name);
  slots[program->slot_count++] = slot;
  return slot.name != NULL || glnn_fail(error, "out of memory");
}

static bool add_blocks(glnn_program *program, GLenum interface, glnn_use use, glnn_error *error) {
  for (GLuint i = 0, count = count_active(program, interface); i < count; i++) {
    char name[NAME_SIZE] = "";
    glGetProgramResourceName(program->name, interface, i, sizeof name, NULL, name);
    glnn_slot slot = {.use = use, .size = (size_t)property(program, interface, i, GL_BUFFER_DATA_SIZE)};
    if (use == GLNN_USE_STORAGE) {
      slot.unit = (GLuint)property(program, interface, i, GL_BUFFER_BINDING);
    } else {
      slot.unit = next_unit(program, use);
      glUniformBlockBinding(program->name, i, slot.unit);
    }
    if (!add_slot(program, name, slot, error)) return false;
  }
  return true;
}

static bool add_opaque(glnn_program *program, const char *name, GLenum type, glnn_error *error) {
  size_t row = 0;
  while (row < GLNN_COUNT(opaque_types) && opaque_types[row].type != type) row++;
  if (row == GLNN_COUNT(opaque_types))
    return glnn_fail(error, "unsupported type of uniform '%.80s': samplers and images must be plain 2-D or 3-D", name);
  glnn_slot slot = {
      .use = opaque_types[row].use, .target = opaque_types[row].target, .scalar = opaque_types[row].scalar};
  GLint location = glGetUniformLocation(program->name, name), unit = (GLint)next_unit(program, slot.use);
  if (location < 0) return true; /* an unused element of an array */
  if (slot.use == GLNN_USE_SAMPLER) {
    glProgramUniform1i(program->name, location, unit);
  } else {
    glGetUniformiv(program->name, location, &unit);
  }
  slot.unit = (GLuint)unit;
  return add_slot(program, name, slot, error);
}

static bool add_value(glnn_program *program, const char *name, glnn_uniform uniform, glnn_error *error) {
  if (uniform.trimmed && strpbrk(name, "[.") == NULL) {
    long declared = glnn_source_find(program->source, name).length;
    uniform.trimmed = declared < (long)uniform.count;
    if (!uniform.trimmed) uniform.count = (size_t)declared;
  }
  uniform.name = strdup(name);
  uniform.first = program->words;
  uniform.words = uniform.count * uniform.type->columns * uniform.type->rows;
  program->words += uniform.words;
  program->uniforms[program->uniform_count++] = uniform;
  return uniform.name != NULL || glnn_fail(error, "out of memory");
}

static bool add_uniform(glnn_program *program, GLuint index, glnn_error *error) {
  if (property(program, GL_UNIFORM, index, GL_BLOCK_INDEX) != -1) return true;
  char name[NAME_SIZE + 16] = "";
  glGetProgramResourceName(program->name, GL_UNIFORM, index, NAME_SIZE, NULL, name);
  if (strncmp(name, "gl_", 3) == 0) return true;
  size_t length = strlen(name);
  bool array = length > 3 && strcmp(name + length - 3, "[0]") == 0;
  if (array) name[length -= 3] = '\0';
  GLenum type = (GLenum)property(program, GL_UNIFORM, index, GL_TYPE);
  glnn_uniform uniform = {.type = glnn_uniform_type_of(type),
                          .location = property(program, GL_UNIFORM, index, GL_LOCATION),
                          .count = (size_t)property(program, GL_UNIFORM, index, GL_ARRAY_SIZE),
                          .trimmed = array};
  if (uniform.type != NULL) return add_value(program, name, uniform, error);
  if (uniform.location < 0) return glnn_fail(error, "unsupported type of uniform '%.80s'", name);
  for (unsigned i = 0; i < uniform.count; i++) {
    if (array) snprintf(name + length, sizeof name - length, "[%u]", i);
    if (!add_opaque(program, name, type, error)) return false;
  }
  return true;
}

bool glnn_reflect(glnn_program *program, glnn_error *error) {
  glGetProgramiv(program->name, GL_COMPUTE_WORK_GROUP_SIZE, program->group_size);
  if (!add_blocks(program, GL_SHADER_STORAGE_BLOCK, GLNN_USE_STORAGE, error) ||
      !add_blocks(program, GL_UNIFORM_BLOCK, GLNN_USE_UNIFORM_BLOCK, error))
    return false;
  GLuint count = count_active(program, GL_UNIFORM);
  program->uniforms = calloc(count + 1, sizeof *program->uniforms);
  if (program->uniforms == NULL) return glnn_fail(error, "out of memory");
  for (GLuint i = 0; i < count; i++) {
    if (!add_uniform(program, i, error)) return false;
  }
  if (!glnn_packing_reflect(program, error)) return false;
  program->defaults = calloc(3 * program->words + 1, sizeof(glnn_word));
  if (program->defaults == NULL) return glnn_fail(error, "out of memory");
  program->loaded = program->defaults + program->words;
  program->draft = program->loaded + program->words;
  return true;
}
