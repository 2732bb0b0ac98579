/* The Program userdata. */
#include <stdio.h>
#include <string.h>

#include "bindings/fields.h"
#include "bindings/handle.h"
#include "bindings/uniforms.h"
#include "gl/binary.h"

static glnn_program *check_program(lua_State *L) { return glnn_check_handle(L, 1, &glnn_program_type); }

static int context_program(lua_State *L) {
  glnn_check_context(L, 1);
  bool binary = lua_istable(L, 2);
  if (binary) {
    glnn_check_options(L, 2, "program", "binary");
    lua_getfield(L, 2, "binary");
  }
  size_t size = 0;
  const char *bytes = glnn_check_bytes(L, binary ? lua_gettop(L) : 2, binary ? "binary" : "a shader's source", &size);
  if (!binary) glnn_charge_collector(L, 256); /* loading one is to be quick, and a step may be long */
  void **box = glnn_new_handle(L, &glnn_program_type, 1);
  glnn_context *context = glnn_check_context(L, 1);
  glnn_error error;
  *box =
      binary ? glnn_binary_load(context, bytes, size, &error) : glnn_program_create(context, bytes, size, NULL, &error);
  glnn_require(L, *box != NULL, &error);
  return 1;
}

static int program_set(lua_State *L) {
  glnn_program *program = check_program(L);
  const glnn_uniform *uniform = glnn_draft_uniform(L, program, 2, 3);
  if (uniform != NULL) memcpy(program->defaults + uniform->first, program->draft, uniform->words * sizeof(glnn_word));
  return 0;
}

static int program_binary(lua_State *L) {
  size_t size = 0;
  glnn_error error;
  glnn_require(L, glnn_binary_measure(check_program(L), &size, &error), &error);
  if (size == 0) {
    lua_pushnil(L);
    lua_pushliteral(L, "glnn: unsupported program binaries: the driver has no format for them");
    return 2;
  }
  char *bytes = lua_newuserdata(L, size);
  glnn_require(L, glnn_binary_save(check_program(L), bytes, &size, &error), &error);
  lua_pushlstring(L, bytes, size);
  return 1;
}

static void set_slot(lua_State *L, const glnn_slot *slot) {
  static const char *const kinds[GLNN_USE_COUNT] = {"storage", "uniform_block", "sampler", "image", "buffer_image"};
  lua_newtable(L);
  glnn_set_string(L, "kind", kinds[slot->use]);
  glnn_set_integer(L, "binding", slot->unit);
  glnn_set_string(L, "access",
                  slot->access == GL_READ_WRITE ? "read_write" : (slot->access == GL_READ_ONLY ? "read" : "write"));
  if (slot->target == 0) glnn_set_integer(L, "size", (int64_t)slot->size);
  if (slot->target != 0) glnn_set_integer(L, "dimensions", slot->target == GL_TEXTURE_3D ? 3 : 2);
  if (slot->format != NULL) glnn_set_string(L, "format", slot->format->name);
  lua_setfield(L, -2, slot->name);
}

static int program_reflect(lua_State *L) {
  check_program(L);
  void **pin = glnn_new_handle(L, &glnn_program_type, 1); /* building the table may run finalizers */
  glnn_program *program = *pin = glnn_object_retain(check_program(L));
  lua_newtable(L);
  glnn_set_triple(L, "group_size", program->group_size);
  lua_newtable(L);
  for (size_t i = 0; i < program->uniform_count; i++) {
    lua_newtable(L);
    glnn_set_string(L, "type", program->uniforms[i].type->name);
    glnn_set_integer(L, "count", (int64_t)program->uniforms[i].count);
    lua_setfield(L, -2, program->uniforms[i].name);
  }
  lua_setfield(L, -2, "uniforms");
  lua_newtable(L);
  for (size_t i = 0; i < program->slot_count; i++) set_slot(L, &program->slots[i]);
  lua_setfield(L, -2, "resources");
  *pin = NULL;
  glnn_object_release(program);
  return 1;
}

static void describe(const void *object, char *text, size_t size) {
  const GLint *group = ((const glnn_program *)object)->group_size;
  snprintf(text, size, "groups of %dx%dx%d", group[0], group[1], group[2]);
}

static const luaL_Reg methods[] = {
    {"set", program_set}, {"binary", program_binary}, {"reflect", program_reflect}, {NULL, NULL}};

static const luaL_Reg constructors[] = {{"program", context_program}, {NULL, NULL}};

const glnn_handle_type glnn_program_type = {"program", "glnn.Program", methods, constructors, describe, NULL};
