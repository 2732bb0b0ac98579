/* The Dispatch userdata. */
#include "gl/dispatch.h"

#include <stdio.h>

#include "bindings/fields.h"
#include "bindings/handle.h"
#include "bindings/uniforms.h"
#include "gl/batch.h"

static glnn_dispatch *check_dispatch(lua_State *L) { return glnn_check_handle(L, 1, &glnn_dispatch_type); }

static void bind(lua_State *L, glnn_dispatch *dispatch, int name_index, int resource) {
  const char *name = glnn_check_string(L, name_index, "a resource's name", NULL);
  const glnn_handle_type *type = glnn_handle_type_at(L, resource);
  if (type != &glnn_buffer_type && type != &glnn_texture_type)
    glnn_raise(L, "'%.80s' must be bound to a buffer or a texture, got %s", name,
               type != NULL ? type->name : luaL_typename(L, resource));
  glnn_object *object = glnn_check_handle(L, resource, type);
  glnn_error error;
  glnn_require(L, glnn_dispatch_bind(dispatch, name, object, type == &glnn_texture_type, &error), &error);
}

static void set(lua_State *L, glnn_dispatch *dispatch, int name, int value) {
  const glnn_uniform *uniform = glnn_draft_uniform(L, dispatch->program, name, value);
  if (uniform != NULL) glnn_dispatch_set(dispatch, uniform, dispatch->program->draft);
}

/* Takes three values from `first` on, of which the last two may be nil. */
static void set_groups(lua_State *L, glnn_dispatch *dispatch, int first) {
  int64_t groups[3] = {1, 1, 1};
  for (int axis = 0; axis < 3; axis++) {
    if (axis == 0 || !lua_isnoneornil(L, first + axis))
      groups[axis] = glnn_check_whole(L, first + axis, "a count of groups", 1, UINT32_MAX);
  }
  glnn_error error;
  glnn_require(L, glnn_dispatch_set_groups(dispatch, groups, &error), &error);
}

static void set_groups_option(lua_State *L, glnn_dispatch *dispatch) {
  if (!glnn_push_option(L, 2, "groups") || !lua_istable(L, -1) || lua_rawlen(L, -1) > 3)
    glnn_raise(L, "groups must be a list of one to three counts");
  int groups = lua_gettop(L);
  for (int axis = 1; axis <= 3; axis++) lua_rawgeti(L, groups, axis);
  set_groups(L, dispatch, groups + 1);
}

static void apply_each(lua_State *L, glnn_dispatch *dispatch, const char *option,
                       void (*apply)(lua_State *, glnn_dispatch *, int, int)) {
  if (!glnn_push_option(L, 2, option)) return;
  int table = lua_gettop(L);
  if (!lua_istable(L, table)) glnn_raise(L, "%s must be a table, got %s", option, luaL_typename(L, table));
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) apply(L, dispatch, table + 1, table + 2);
}

static int context_dispatch(lua_State *L) {
  glnn_check_context(L, 1);
  glnn_check_options(L, 2, "dispatch", "program, groups, bind, uniforms");
  lua_settop(L, 2);
  if (!glnn_push_option(L, 2, "program")) glnn_raise(L, "a dispatch needs a program");
  void **box = glnn_new_handle(L, &glnn_dispatch_type, 1);
  glnn_program *program = glnn_check_handle(L, 3, &glnn_program_type);
  if (program->object.context != glnn_check_context(L, 1)) glnn_raise(L, "the program belongs to another context");
  glnn_error error;
  glnn_dispatch *dispatch = *box = glnn_dispatch_create(program, &error);
  glnn_require(L, dispatch != NULL, &error);
  set_groups_option(L, dispatch);
  apply_each(L, dispatch, "bind", bind);
  apply_each(L, dispatch, "uniforms", set);
  glnn_require(L, glnn_dispatch_check_bound(dispatch, &error), &error);
  lua_settop(L, 4);
  return 1;
}

static int dispatch_run(lua_State *L) {
  glnn_dispatch *dispatch = check_dispatch(L);
  glnn_error error;
  glnn_require(L, glnn_dispatch_run(dispatch->object.context, &dispatch, 1, 1, &error), &error);
  return 0;
}

static int dispatch_set(lua_State *L) {
  set(L, check_dispatch(L), 2, 3);
  return 0;
}

static int dispatch_set_stride(lua_State *L) {
  glnn_dispatch *dispatch = check_dispatch(L);
  const char *name = glnn_check_string(L, 2, "a uniform's name", NULL);
  GLint stride = (GLint)glnn_check_whole(L, 3, "a stride", INT32_MIN, INT32_MAX);
  glnn_error error;
  glnn_require(L, glnn_dispatch_set_stride(dispatch, name, stride, &error), &error);
  return 0;
}

static int dispatch_set_load(lua_State *L) {
  glnn_dispatch *dispatch = check_dispatch(L);
  if (lua_type(L, 2) != LUA_TNUMBER) glnn_raise(L, "a load must be a number, got %s", luaL_typename(L, 2));
  const char *offset = lua_isnoneornil(L, 3) ? NULL : glnn_check_string(L, 3, "a uniform's name", NULL);
  glnn_error error;
  glnn_require(L, glnn_batch_set_load(dispatch, lua_tonumber(L, 2), offset, &error), &error);
  return 0;
}

static int dispatch_bind(lua_State *L) {
  bind(L, check_dispatch(L), 2, 3);
  return 0;
}

static int dispatch_set_groups(lua_State *L) {
  set_groups(L, check_dispatch(L), 2);
  return 0;
}

static void describe(const void *object, char *text, size_t size) {
  const GLuint *groups = ((const glnn_dispatch *)object)->groups;
  snprintf(text, size, "%ux%ux%u groups", groups[0], groups[1], groups[2]);
}

static const luaL_Reg methods[] = {
    {"run", dispatch_run},
    {"set", dispatch_set},
    {"set_stride", dispatch_set_stride},
    {"set_load", dispatch_set_load},
    {"bind", dispatch_bind},
    {"set_groups", dispatch_set_groups},
    {NULL, NULL},
};

static const luaL_Reg constructors[] = {{"dispatch", context_dispatch}, {NULL, NULL}};

const glnn_handle_type glnn_dispatch_type = {"dispatch", "glnn.Dispatch", methods, constructors, describe, NULL};
