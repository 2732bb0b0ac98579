#include "gl/dispatch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "gl/batch.h"
#include "gl/buffer.h"
#include "gl/image.h"
#include "gl/recovery.h"
#include "gl/texels.h"
#include "gl/warm.h"

static void drop_dispatch(glnn_object *object) {
  glnn_dispatch *dispatch = (glnn_dispatch *)object;
  for (size_t i = 0; dispatch->resources != NULL && i < dispatch->program->slot_count; i++)
    glnn_object_release(dispatch->resources[i]);
  glnn_object_release(dispatch->program);
  free((void *)dispatch->resources);
  free(dispatch->values);
  free(dispatch->strides);
  free(dispatch->has_value);
}

static void drop_list(glnn_object *object) {
  glnn_list *list = (glnn_list *)object;
  for (size_t i = 0; i < list->count; i++) glnn_object_release(list->dispatches[i]);
  free((void *)list->dispatches);
}

/* Nothing of a dispatch is the driver's, but this is the time to have its program ready. */
static bool restore_dispatch(glnn_object *object, glnn_error *error) {
  const glnn_dispatch *dispatch = (const glnn_dispatch *)object;
  glnn_program *program = dispatch->program;
  return !program->object.absent ||
         (glnn_object_restore(&program->object, error) && glnn_program_warm_for(program, dispatch->resources, error));
}

static const glnn_class dispatch_class = {
    .size = sizeof(glnn_dispatch), .tally = GLNN_OTHER, .drop = drop_dispatch, .restore = restore_dispatch};
static const glnn_class list_class = {.size = sizeof(glnn_list), .tally = GLNN_OTHER, .drop = drop_list};

glnn_dispatch *glnn_dispatch_create(glnn_program *program, glnn_error *error) {
  glnn_dispatch *dispatch = glnn_object_create(program->object.context, &dispatch_class, 0, error);
  if (dispatch == NULL) return NULL;
  dispatch->program = glnn_object_retain(program);
  dispatch->resources = (glnn_object **)calloc(program->slot_count + 1, sizeof(glnn_object *));
  dispatch->values = calloc(program->words + 1, sizeof(glnn_word));
  dispatch->strides = calloc(program->uniform_count + 1, sizeof(GLint));
  dispatch->has_value = calloc(program->uniform_count + 1, sizeof(bool));
  bool made = dispatch->resources != NULL && dispatch->values != NULL && dispatch->strides != NULL &&
              dispatch->has_value != NULL;
  return glnn_object_keep_if(made || glnn_fail(error, "out of memory"), dispatch);
}

bool glnn_dispatch_set_groups(glnn_dispatch *dispatch, const int64_t groups[3], glnn_error *error) {
  const GLint *most = dispatch->object.context->features.limits.groups;
  for (int axis = 0; axis < 3; axis++) {
    if (groups[axis] < 1 || groups[axis] > most[axis])
      return glnn_fail(error, "groups along %c must be from 1 to %d, got %" PRId64, "xyz"[axis], most[axis],
                       groups[axis]);
  }
  for (int axis = 0; axis < 3; axis++) dispatch->groups[axis] = (GLuint)groups[axis];
  return true;
}

bool glnn_dispatch_check_bound(const glnn_dispatch *dispatch, glnn_error *error) {
  for (size_t i = 0; i < dispatch->program->slot_count; i++) {
    const glnn_slot *slot = &dispatch->program->slots[i];
    if (dispatch->resources[i] == NULL)
      return glnn_fail(error, "%s '%s' is not bound", glnn_slot_kind(slot), slot->name);
  }
  return true;
}

static bool takes_texture(const glnn_slot *slot) {
  return slot->use == GLNN_USE_SAMPLER || slot->use == GLNN_USE_IMAGE;
}

static bool check_buffer(const glnn_slot *slot, const glnn_buffer *buffer, glnn_error *error) {
  const glnn_limits *limits = &buffer->object.context->features.limits;
  bool storage = slot->use != GLNN_USE_UNIFORM_BLOCK;
  size_t alignment = (size_t)(storage ? limits->storage_alignment : limits->uniform_alignment);
  if (buffer->offset % alignment != 0)
    return glnn_fail(error, "needs a view whose offset is a multiple of %zu, got %zu", alignment, buffer->offset);
  /* Drivers round a storage block's size up to 16 bytes, though its last bytes are never touched. */
  if ((storage ? (buffer->reach + 15) / 16 * 16 : buffer->reach) < slot->size)
    return glnn_fail(error, "needs at least %zu bytes, got %zu", slot->size, buffer->size);
  if (storage && buffer->size > (uint64_t)limits->storage_bytes)
    return glnn_fail(error, "takes at most %zu bytes on this device, got %zu", (size_t)limits->storage_bytes,
                     buffer->size);
  return true;
}

static bool check_texture(const glnn_slot *slot, const glnn_texture *texture, glnn_error *error) {
  static const char *const scalars[] = {"a float or normalised", "a signed integer", "an unsigned integer"};
  bool is_written = slot->use == GLNN_USE_IMAGE && slot->access == GL_WRITE_ONLY;
  const glnn_format *format = is_written ? glnn_image_format(texture) : texture->shape.format;
  if (texture->target != slot->target)
    return glnn_fail(error, "needs a %d-D texture", slot->target == GL_TEXTURE_3D ? 3 : 2);
  if (slot->use == GLNN_USE_IMAGE && format->pack == NULL)
    return glnn_fail(error, "cannot be a texture in %s, which can only be sampled", format->name);
  if (slot->format != NULL && slot->format != format)
    return glnn_fail(error, "needs a texture in %s, got %s", slot->format->name, format->name);
  return slot->scalar == format->scalar ||
         glnn_fail(error, "needs %s format, got %s", scalars[slot->scalar], format->name);
}

static bool check_resource(const glnn_slot *slot, const glnn_object *resource, bool is_texture, glnn_error *error) {
  if (takes_texture(slot) != is_texture)
    return glnn_fail(error, is_texture ? "needs a buffer, got a texture" : "needs a texture, got a buffer");
  return is_texture ? check_texture(slot, (const glnn_texture *)resource, error)
                    : check_buffer(slot, (const glnn_buffer *)resource, error);
}

bool glnn_dispatch_bind(glnn_dispatch *dispatch, const char *name, glnn_object *resource, bool is_texture,
                        glnn_error *error) {
  const glnn_slot *slot = NULL;
  if (!glnn_program_find_slot(dispatch->program, name, &slot, error)) return false;
  if (resource->context != dispatch->object.context)
    return glnn_fail(error, "the %s for '%.80s' belongs to another context", is_texture ? "texture" : "buffer", name);
  if (slot == NULL) return true;
  glnn_error reason;
  if (!check_resource(slot, resource, is_texture, &reason))
    return glnn_fail(error, "%s '%.80s' %.200s", glnn_slot_kind(slot), name, reason.text);
  if (slot->use == GLNN_USE_IMAGE && !glnn_image_prepare((glnn_texture *)resource, error)) return false;
  glnn_object **place = &dispatch->resources[slot - dispatch->program->slots];
  glnn_object_retain(resource);
  glnn_object_release(*place);
  *place = resource;
  return true;
}

void glnn_dispatch_set(glnn_dispatch *dispatch, const glnn_uniform *uniform, const glnn_word *values) {
  memcpy(dispatch->values + uniform->first, values, uniform->words * sizeof *values);
  dispatch->has_value[uniform - dispatch->program->uniforms] = true;
}

bool glnn_dispatch_set_stride(glnn_dispatch *dispatch, const char *name, GLint stride, glnn_error *error) {
  const glnn_uniform *uniform = NULL;
  if (!glnn_program_find_uniform(dispatch->program, name, &uniform, error)) return false;
  if (uniform == NULL) return true;
  if (uniform->words != 1 || uniform->type->scalar != GLNN_GLSL_INT)
    return glnn_fail(error, "only an int takes a stride, and '%.80s' is not one", name);
  dispatch->strides[uniform - dispatch->program->uniforms] = stride;
  return true;
}

/* Dispatches share programs, so each brings the uniforms to its own values. */
static void load_uniforms(const glnn_dispatch *dispatch, size_t turn) {
  glnn_program *program = dispatch->program;
  bool pack_changed = false;
  for (size_t i = 0; i < program->uniform_count; i++) {
    const glnn_uniform *uniform = &program->uniforms[i];
    const glnn_word *wanted = (dispatch->has_value[i] ? dispatch->values : program->defaults) + uniform->first;
    glnn_word advanced = {.natural = wanted->natural + (GLuint)turn * (GLuint)dispatch->strides[i]};
    if (dispatch->strides[i] != 0) wanted = &advanced;
    size_t size = uniform->words * sizeof *wanted;
    if (memcmp((const void *)(program->loaded + uniform->first), (const void *)wanted, size) == 0) continue;
    memcpy(program->loaded + uniform->first, wanted, size);
    pack_changed = pack_changed || uniform->packed;
    if (!uniform->packed) glnn_uniform_upload(uniform, wanted);
  }
  if (pack_changed) glnn_uniform_upload(&program->pack, program->loaded + program->pack.first);
}

/* What a run of dispatches has bound so far, so that it binds nothing twice. */
typedef struct {
  const glnn_program *program;
  const glnn_object *storage[GLNN_MAX_UNITS];
} bindings;

static bool replaces(const glnn_object **bound, const glnn_object *resource) {
  bool differs = *bound != resource;
  *bound = resource;
  return differs;
}

/* Gives a texture to delete after the dispatch, or 0. */
static GLuint bind_resource(glnn_context *context, bindings *bound, const glnn_slot *slot,
                            const glnn_object *resource) {
  const glnn_buffer *buffer = (const glnn_buffer *)resource;
  const glnn_texture *texture = (const glnn_texture *)resource;
  if (slot->use == GLNN_USE_TEXELS)
    return glnn_texels_bind(context, slot, buffer->store->name, buffer->offset, buffer->reach);
  if (slot->use == GLNN_USE_STORAGE && replaces(&bound->storage[slot->unit], resource)) {
    glnn_bind_range(&context->state, GL_SHADER_STORAGE_BUFFER, slot->unit, buffer->store->name, buffer->offset,
                    buffer->reach);
  } else if (slot->use == GLNN_USE_UNIFORM_BLOCK) {
    glnn_bind_range(&context->state, GL_UNIFORM_BUFFER, slot->unit, buffer->store->name, buffer->offset, slot->size);
  } else if (slot->use == GLNN_USE_SAMPLER) {
    glnn_texture_bind(texture, slot->unit);
  } else if (slot->use == GLNN_USE_IMAGE) {
    glnn_bind_image(&context->state, slot->unit, glnn_image_name(texture), texture->target == GL_TEXTURE_3D,
                    slot->access, glnn_image_format(texture)->internal);
  }
  return 0;
}

static GLuint name_of(const glnn_slot *slot, const glnn_object *resource) {
  if (slot->use == GLNN_USE_IMAGE) return glnn_image_name((const glnn_texture *)resource);
  return takes_texture(slot) ? ((const glnn_texture *)resource)->name : ((const glnn_buffer *)resource)->store->name;
}

static bool check_exists(const glnn_slot *slot, glnn_object *resource, glnn_error *error) {
  bool exists = takes_texture(slot) ? glnn_texture_check_exists((glnn_texture *)resource, error)
                                    : glnn_buffer_check_exists((const glnn_buffer *)resource, error);
  if (!exists || !resource->context->recovers) return exists;
  glnn_object *memory = takes_texture(slot) ? resource : &((glnn_buffer *)resource)->store->object;
  if (slot->access == GL_READ_ONLY) return glnn_backup_check(memory, error);
  glnn_backup_drop(memory);
  return true;
}

static void launch(glnn_context *context, bindings *bound, const glnn_dispatch *dispatch, size_t turn) {
  const glnn_program *program = dispatch->program;
  GLuint texels[GLNN_MAX_UNITS];
  GLsizei texel_count = 0;
  load_uniforms(dispatch, turn);
  for (size_t i = 0; i < program->slot_count; i++) {
    const glnn_slot *slot = &program->slots[i];
    GLuint made = bind_resource(context, bound, slot, dispatch->resources[i]);
    if (made != 0) texels[texel_count++] = made;
    glnn_hazards_expect(&context->hazards, name_of(slot, dispatch->resources[i]), slot->use,
                        slot->access != GL_READ_ONLY);
  }
  glnn_hazards_resolve(&context->hazards);
  glDispatchCompute(dispatch->groups[0], dispatch->groups[1], dispatch->groups[2]);
  if (texel_count > 0) glDeleteTextures(texel_count, texels);
  for (size_t i = 0; i < program->slot_count; i++) {
    const glnn_slot *slot = &program->slots[i];
    glnn_hazards_record(&context->hazards, name_of(slot, dispatch->resources[i]), slot->use,
                        slot->access != GL_READ_ONLY);
  }
  context->stats.dispatches++;
}

static bool run(glnn_context *context, bindings *bound, const glnn_dispatch *dispatch, size_t turn, glnn_error *error) {
  const glnn_program *program = dispatch->program;
  glnn_image images[GLNN_MAX_UNITS];
  size_t count = 0;
  if (!glnn_object_restore(&dispatch->program->object, error)) return false;
  GLuint name = program->name;
  if (program != bound->program && !glnn_use_program(&context->state, name, error)) return false;
  bound->program = program;
  for (size_t i = 0; i < program->slot_count; i++) {
    const glnn_slot *slot = &program->slots[i];
    if (!check_exists(slot, dispatch->resources[i], error)) return false;
    if (slot->use == GLNN_USE_IMAGE)
      images[count++] = (glnn_image){.texture = (glnn_texture *)dispatch->resources[i], .access = slot->access};
  }
  for (size_t i = 0; i < count; i++) glnn_image_begin(&images[i]);
  for (glnn_pieces pieces = {.whole = dispatch}; glnn_batch_next(&pieces);) launch(context, bound, &pieces.piece, turn);
  for (; count > 0; count--) glnn_image_end(&images[count - 1]);
  return true;
}

bool glnn_dispatch_run(glnn_context *context, glnn_dispatch *const *dispatches, size_t count, size_t turns,
                       glnn_error *error) {
  if (!glnn_context_enter(context, error)) return false;
  bool ok = true;
  bindings bound = {0};
  for (size_t turn = 0; ok && turn < turns; turn++) {
    for (size_t i = 0; ok && i < count; i++) ok = run(context, &bound, dispatches[i], turn, error);
  }
  return glnn_context_leave(context, ok, error);
}

glnn_list *glnn_list_create(glnn_context *context, size_t capacity, glnn_error *error) {
  glnn_list *list = glnn_object_create(context, &list_class, 0, error);
  if (list == NULL) return NULL;
  list->dispatches = (glnn_dispatch **)calloc(capacity + 1, sizeof(glnn_dispatch *));
  return glnn_object_keep_if(list->dispatches != NULL || glnn_fail(error, "out of memory"), list);
}

bool glnn_list_append(glnn_list *list, glnn_dispatch *dispatch, glnn_error *error) {
  if (dispatch->object.context != list->object.context)
    return glnn_fail(error, "dispatch %zu belongs to another context", list->count + 1);
  list->dispatches[list->count++] = glnn_object_retain(dispatch);
  return true;
}
