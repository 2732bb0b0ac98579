#include "gl/conform.h"

#include <inttypes.h>
#include <string.h>

#include "gl/compile.h"
#include "gl/source.h"

static bool at_most(GLint64 used, GLint64 limit, const char *what, glnn_error *error) {
  return used <= limit || glnn_fail(error, "the shader has %" PRId64 " %s, but the limit is %" PRId64, (int64_t)used,
                                    what, (int64_t)limit);
}

static bool check_group(const GLint size[3], const glnn_limits *limits, glnn_error *error) {
  static const char *const sides[] = {"invocations along x", "invocations along y", "invocations along z"};
  for (int axis = 0; axis < 3; axis++) {
    if (!at_most(size[axis], limits->group_size[axis], sides[axis], error)) return false;
  }
  return at_most((GLint64)size[0] * size[1] * size[2], limits->invocations, "invocations in a group", error);
}

static bool check_slot(const glnn_program *program, const glnn_slot *slot, glnn_error *error) {
  const glnn_limits *limits = &program->object.context->features.limits;
  if (slot->use == GLNN_USE_SAMPLER) return true;
  if (slot->use == GLNN_USE_UNIFORM_BLOCK)
    return at_most((GLint64)slot->size, limits->uniform_block_bytes, "bytes in a uniform block", error);
  GLint64 bindings = glnn_use_is_image(slot->use) ? limits->image_bindings : limits->storage_bindings;
  if (slot->unit >= bindings)
    return glnn_fail(error, "%s '%s' has binding %u, but the limit is %d", glnn_slot_kind(slot), slot->name, slot->unit,
                     (int)bindings - 1);
  for (const glnn_slot *other = program->slots; other < slot; other++) {
    bool same_kind = other->use == slot->use || (glnn_use_is_image(other->use) && glnn_use_is_image(slot->use));
    if (same_kind && other->unit == slot->unit)
      return glnn_fail(error, "%ss '%s' and '%s' share binding %u; give each its own layout(binding = n)",
                       glnn_slot_kind(slot), other->name, slot->name, slot->unit);
  }
  return true;
}

static bool check_counts(const glnn_program *program, const glnn_limits *limits, glnn_error *error) {
  GLint64 counts[GLNN_USE_COUNT] = {0};
  for (size_t i = 0; i < program->slot_count; i++) counts[program->slots[i].use]++;
  counts[GLNN_USE_IMAGE] += counts[GLNN_USE_TEXELS];
  return at_most(counts[GLNN_USE_STORAGE], limits->storage_blocks, "storage blocks", error) &&
         at_most(counts[GLNN_USE_IMAGE], limits->images, "images", error) &&
         at_most(counts[GLNN_USE_STORAGE] + counts[GLNN_USE_IMAGE], limits->outputs, "storage blocks and images",
                 error) &&
         at_most(counts[GLNN_USE_SAMPLER], limits->samplers, "samplers", error) &&
         at_most(counts[GLNN_USE_UNIFORM_BLOCK], limits->uniform_blocks, "uniform blocks", error) &&
         at_most((GLint64)program->words, limits->uniform_components, "uniform components", error);
}

/* GL does not reflect shared memory, so the compiler adds it up: the extra line compiles only if there is too much. */
static bool check_shared_memory(const char *source, const glnn_features *features, glnn_error *error) {
  if (strstr(source, "shared") == NULL) return true;
  int limit = (int)features->limits.shared_bytes;
  glnn_bytes probe = {0};
  bool written = glnn_bytes_print(&probe, error, "%s\nstruct glnn_excess { int bytes[(", source) &&
                 glnn_source_write_shared_bytes(source, &probe, error) &&
                 glnn_bytes_print(&probe, error, ") > %d ? 1 : -1]; };\n", limit);
  glnn_error ignored;
  GLuint excess = written ? glnn_compile(features, (const char *)probe.data, &ignored) : 0;
  glnn_bytes_free(&probe);
  if (excess == 0) return written;
  glDeleteProgram(excess);
  return glnn_fail(error, "the shader has more than the limit of %d bytes of shared memory", limit);
}

/* What the driver checks for itself, unless our limits are lower than its own. */
static bool check_minimum(const char *source, const glnn_features *features, glnn_error *error) {
  if (!glnn_source_is_plain(source))
    return glnn_fail(error, "within the minimum limits a shader must be #version 310 es, with no #extension");
  return check_shared_memory(source, features, error);
}

bool glnn_conform(const glnn_program *program, glnn_error *error) {
  const glnn_features *features = &program->object.context->features;
  const glnn_limits *limits = &features->limits;
  if (features->minimum && !check_minimum(program->source, features, error)) return false;
  if (!check_group(program->group_size, limits, error) || !check_counts(program, limits, error)) return false;
  for (size_t i = 0; i < program->slot_count; i++) {
    if (!check_slot(program, &program->slots[i], error)) return false;
  }
  return true;
}
