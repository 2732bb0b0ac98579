#include "gl/program.h"

#include <stdlib.h>
#include <string.h>

#include "gl/compile.h"
#include "gl/conform.h"
#include "gl/packing.h"
#include "gl/reflect.h"
#include "gl/source.h"

static void drop(glnn_object *object) {
  glnn_program *program = (glnn_program *)object;
  for (size_t i = 0; i < program->slot_count; i++) free(program->slots[i].name);
  for (size_t i = 0; i < program->uniform_count; i++) free(program->uniforms[i].name);
  free(program->slots);
  free(program->uniforms);
  free(program->defaults);
  free(program->source);
}

static void destroy(glnn_object *object, bool current) {
  if (current) glDeleteProgram(((glnn_program *)object)->name);
}

/* A driver may refuse even its own binary, after a change of settings for one. */
static GLuint load(glnn_context *context, const glnn_native_binary *binary) {
  GLuint name = glCreateProgram();
  GLint linked = GL_FALSE;
  glProgramBinary(name, binary->format, binary->bytes, (GLsizei)binary->size);
  glGetProgramiv(name, GL_LINK_STATUS, &linked);
  glnn_error ignored;
  if (glnn_context_check(context, &ignored) && linked) return name;
  glDeleteProgram(name);
  return 0;
}

enum { LOADING_MEGABYTES = 2, COMPILING_MEGABYTES = 12 };

static bool link_program(glnn_program *program, const glnn_native_binary *binary, glnn_error *error) {
  glnn_context *context = program->object.context;
  if (!glnn_check_address_space(LOADING_MEGABYTES, "a shader", error)) return false;
  program->name = binary != NULL && context->features.binaries ? load(context, binary) : 0;
  if (program->name == 0) {
    if (!glnn_check_address_space(COMPILING_MEGABYTES, "compiling a shader", error)) return false;
    context->stats.compiles++;
    program->name = glnn_compile(&context->features, program->source, error);
  }
  return program->name != 0;
}

/* A program that came from a binary may be unknown to the driver's own cache, so the binary is its backup. */
static void keep_binary(glnn_program *program, const glnn_native_binary *binary) {
  program->object.backup = malloc(binary->size);
  if (program->object.backup == NULL) return;
  memcpy(program->object.backup, binary->bytes, binary->size);
  program->binary = (glnn_native_binary){binary->format, program->object.backup, binary->size};
}

static bool build(glnn_program *program, const glnn_native_binary *binary, glnn_error *error) {
  if (binary != NULL && program->object.context->recovers) keep_binary(program, binary);
  return link_program(program, binary, error) && glnn_reflect(program, error) && glnn_conform(program, error);
}

/* Dispatches hold values by the first reflection, so the new GL program is fitted to that. */
static bool restore(glnn_object *object, glnn_error *error) {
  glnn_program *program = (glnn_program *)object;
  if (!link_program(program, object->backup != NULL ? &program->binary : NULL, error)) return false;
  for (size_t i = 0; i < program->uniform_count; i++)
    program->uniforms[i].location = glGetUniformLocation(program->name, program->uniforms[i].name);
  program->pack.location = glGetUniformLocation(program->name, GLNN_PACKED);
  for (size_t i = 0; i < program->slot_count; i++) {
    const glnn_slot *slot = &program->slots[i];
    if (slot->use == GLNN_USE_SAMPLER)
      glProgramUniform1i(program->name, glGetUniformLocation(program->name, slot->name), (GLint)slot->unit);
    if (slot->use == GLNN_USE_UNIFORM_BLOCK)
      glUniformBlockBinding(program->name, glGetUniformBlockIndex(program->name, slot->name), slot->unit);
  }
  memset(program->loaded, 0, program->words * sizeof(glnn_word));
  return true;
}

static const glnn_class program_class = {
    .size = sizeof(glnn_program), .tally = GLNN_PROGRAM, .drop = drop, .destroy = destroy, .restore = restore};

glnn_program *glnn_program_create(glnn_context *context, const char *source, size_t size,
                                  const glnn_native_binary *binary, glnn_error *error) {
  if (memchr(source, '\0', size) != NULL) {
    glnn_fail(error, "the shader holds a zero byte; is it a binary, or saved as UTF-16?");
    return NULL;
  }
  glnn_program *program = glnn_object_create(context, &program_class, 0, error);
  if (program == NULL) return NULL;
  program->source = glnn_source_clean(source, size);
  bool made = (program->source != NULL || glnn_fail(error, "out of memory")) && glnn_context_enter(context, error) &&
              glnn_context_leave(context, build(program, binary, error), error);
  return glnn_object_keep_if(made, program);
}

static const glnn_uniform *active_uniform(const glnn_program *program, const char *name) {
  for (size_t i = 0; i < program->uniform_count; i++) {
    if (strcmp(program->uniforms[i].name, name) == 0) return &program->uniforms[i];
  }
  return NULL;
}

static const glnn_slot *active_slot(const glnn_program *program, const char *name) {
  for (size_t i = 0; i < program->slot_count; i++) {
    if (strcmp(program->slots[i].name, name) == 0) return &program->slots[i];
  }
  return NULL;
}

/* Whether two names are the same up to a subscript or field. */
static bool same_variable(const char *a, const char *b) {
  size_t length = strcspn(a, "[.");
  return length == strcspn(b, "[.") && memcmp(a, b, length) == 0;
}

static bool is_optimised_away(const glnn_program *program, const char *name) {
  for (size_t i = 0; i < program->uniform_count; i++) {
    if (same_variable(program->uniforms[i].name, name)) return false;
  }
  for (size_t i = 0; i < program->slot_count; i++) {
    if (same_variable(program->slots[i].name, name)) return false;
  }
  return glnn_source_find(program->source, name).found;
}

bool glnn_program_find_uniform(const glnn_program *program, const char *name, const glnn_uniform **uniform,
                               glnn_error *error) {
  *uniform = active_uniform(program, name);
  if (*uniform != NULL || is_optimised_away(program, name)) return true;
  glnn_fail(error, "the shader has no uniform '%.80s' (it has%s", name, program->uniform_count == 0 ? " none" : "");
  for (size_t i = 0; i < program->uniform_count; i++)
    glnn_fail_more(error, "%s %s", i > 0 ? "," : "", program->uniforms[i].name);
  return glnn_fail_more(error, ")");
}

bool glnn_program_find_slot(const glnn_program *program, const char *name, const glnn_slot **slot, glnn_error *error) {
  *slot = active_slot(program, name);
  if (*slot != NULL || is_optimised_away(program, name)) return true;
  glnn_fail(error, "the shader has no block, sampler or image '%.80s' (it has%s", name,
            program->slot_count == 0 ? " none" : "");
  for (size_t i = 0; i < program->slot_count; i++)
    glnn_fail_more(error, "%s %s", i > 0 ? "," : "", program->slots[i].name);
  return glnn_fail_more(error, ")");
}

const char *glnn_slot_kind(const glnn_slot *slot) {
  static const char *const kinds[GLNN_USE_COUNT] = {"storage block", "uniform block", "sampler", "image",
                                                    "buffer image"};
  return kinds[slot->use];
}
