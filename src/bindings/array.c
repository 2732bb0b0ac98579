/* core.array: operations on host arrays. */
#include "bindings/array.h"

#include <math.h>
#include <string.h>

static int check_axis(lua_State *L, int index, const glnn_array *array) {
  int rank = array->shape.rank, axis = (int)glnn_check_whole(L, index, "an axis", INT32_MIN, INT32_MAX);
  if (axis == 0 || axis < -rank || axis > rank)
    glnn_raise(L, "an array of rank %d has no axis %d (axes count from 1)", rank, axis);
  return axis > 0 ? axis - 1 : axis + rank;
}

static double check_real(lua_State *L, int index, const char *what) {
  if (lua_type(L, index) != LUA_TNUMBER) glnn_raise(L, "%s must be a number, got %s", what, luaL_typename(L, index));
  return lua_tonumber(L, index);
}

static int64_t check_integer(lua_State *L, int index, const char *what) {
  return glnn_is_integer(L, index) ? lua_tointeger(L, index) : glnn_check_whole(L, index, what, INT64_MIN, INT64_MAX);
}

static int item_size(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)glnn_dtypes[glnn_check_dtype(L, 1)].size);
  return 1;
}

static int byte_size(lua_State *L) {
  glnn_array array = glnn_check_array(L, 1);
  lua_pushinteger(L, (lua_Integer)glnn_array_bytes(&array));
  return 1;
}

static int convert(lua_State *L, glnn_dtype dtype, glnn_conversion conversion) {
  glnn_array source = glnn_check_array(L, 1);
  if (source.dtype == dtype) {
    lua_settop(L, 1);
    return 1;
  }
  glnn_array *result = glnn_push_array_box(L);
  glnn_error error;
  return glnn_return_array(L, result, glnn_array_convert(result, &source, dtype, conversion, &error), &error);
}

static int cast(lua_State *L) { return convert(L, glnn_check_dtype(L, 2), GLNN_CAST); }
static int narrow(lua_State *L) { return convert(L, glnn_check_dtype(L, 2), GLNN_REFUSE_OVERFLOW); }

static int view(lua_State *L) {
  glnn_array source = glnn_check_array(L, 1);
  glnn_shape shape = glnn_check_shape(L, 2, "view: the shape");
  if (!lua_istable(L, 3) || lua_rawlen(L, 3) != (size_t)shape.rank)
    glnn_raise(L, "view: shape %s needs a list of %d strides", glnn_shape_describe(&shape).text, shape.rank);
  int64_t offset = lua_isnoneornil(L, 4) ? 0 : check_integer(L, 4, "view: the offset");
  int64_t strides[GLNN_ARRAY_MAX_RANK] = {0};
  for (int axis = 0; axis < shape.rank; axis++) {
    lua_rawgeti(L, 3, axis + 1);
    strides[axis] = check_integer(L, -1, "view: a stride");
    lua_pop(L, 1);
  }
  glnn_array *result = glnn_push_array_box(L);
  glnn_error error;
  return glnn_return_array(L, result, glnn_array_view(result, &source, &shape, strides, offset, &error), &error);
}

static int pad(lua_State *L) {
  glnn_array source = glnn_check_array(L, 1);
  glnn_shape before = glnn_check_shape(L, 2, "pad: before"), after = glnn_check_shape(L, 3, "pad: after");
  uint8_t element[sizeof(int64_t)] = {0};
  if (!lua_isnoneornil(L, 4)) glnn_check_element(L, 4, source.dtype, element);
  glnn_array *result = glnn_push_array_box(L);
  glnn_error error;
  return glnn_return_array(L, result, glnn_array_pad(result, &source, &before, &after, element, &error), &error);
}

static int concat(lua_State *L) {
  size_t count = lua_istable(L, 1) ? lua_rawlen(L, 1) : 0;
  if (count == 0) glnn_raise(L, "concat needs a list of at least one array");
  lua_settop(L, 2);
  glnn_array *parts = lua_newuserdata(L, count * sizeof *parts);
  for (size_t index = 0; index < count; index++) {
    lua_rawgeti(L, 1, (int)index + 1);
    parts[index] = glnn_check_array(L, -1);
    lua_pop(L, 1);
  }
  int axis = check_axis(L, 2, parts);
  glnn_array *result = glnn_push_array_box(L);
  glnn_error error;
  return glnn_return_array(L, result, glnn_array_concat(result, parts, count, axis, &error), &error);
}

static int take(lua_State *L) {
  glnn_array source = glnn_check_array(L, 1), indices = glnn_check_array(L, 2);
  int axis = check_axis(L, 3, &source);
  glnn_array *result = glnn_push_array_box(L);
  glnn_error error;
  return glnn_return_array(L, result, glnn_array_take(result, &source, &indices, axis, &error), &error);
}

static int map(lua_State *L) {
  const char *name = glnn_check_string(L, 1, "map: the name", NULL);
  const glnn_map *function = glnn_map_find(name);
  if (function == NULL) glnn_raise(L, "map: unknown function '%.80s'", name);
  glnn_dtype dtype = glnn_check_dtype(L, 2);
  glnn_array operands[GLNN_MAX_OPERANDS];
  for (int operand = 0; operand < function->arity; operand++) operands[operand] = glnn_check_array(L, 3 + operand);
  if (!lua_isnoneornil(L, 3 + function->arity)) glnn_raise(L, "%s takes only %d operand(s)", name, function->arity);
  glnn_array *result = glnn_push_array_box(L);
  glnn_error error;
  return glnn_return_array(L, result, glnn_array_map(result, function, dtype, operands, &error), &error);
}

static int reduce(lua_State *L) {
  const char *name = glnn_check_string(L, 1, "reduce: the name", NULL);
  glnn_array source = glnn_check_array(L, 2);
  int axis = check_axis(L, 3, &source);
  glnn_array *result = glnn_push_array_box(L);
  glnn_error error;
  return glnn_return_array(L, result, glnn_array_reduce(result, name, &source, axis, &error), &error);
}

static int arange(lua_State *L) {
  int64_t count = glnn_check_whole(L, 1, "arange: the count", 0, INT32_MAX);
  double start = check_real(L, 2, "arange: the start"), step = check_real(L, 3, "arange: the step");
  glnn_dtype dtype = glnn_check_dtype(L, 4);
  glnn_array *result = glnn_push_array_box(L);
  glnn_error error;
  return glnn_return_array(L, result, glnn_array_arange(result, count, start, step, dtype, &error), &error);
}

static int random_array(lua_State *L) {
  glnn_shape shape = glnn_check_shape(L, 1, "random: the shape");
  const char *kind = glnn_check_string(L, 2, "random: the kind", NULL);
  bool normal = strcmp(kind, "normal") == 0;
  if (!normal && strcmp(kind, "uniform") != 0) glnn_raise(L, "random: expected uniform or normal, got '%.80s'", kind);
  uint64_t seed = (uint64_t)check_integer(L, 3, "random: the seed");
  glnn_array *result = glnn_push_array_box(L);
  glnn_error error;
  return glnn_return_array(L, result, glnn_array_random(result, &shape, normal, seed, &error), &error);
}

static int nonzero(lua_State *L) {
  glnn_array source = glnn_check_array(L, 1);
  glnn_array *result = glnn_push_array_box(L);
  glnn_error error;
  return glnn_return_array(L, result, glnn_array_nonzero(result, &source, &error), &error);
}

static int suppress(lua_State *L) {
  glnn_array boxes = glnn_check_array(L, 1), scores = glnn_check_array(L, 2);
  glnn_suppression options = {
      .limit = (size_t)fmin(fmax(check_real(L, 3, "limit"), 0), INT32_MAX),
      .iou_threshold = (float)check_real(L, 4, "iou_threshold"),
      .has_score_threshold = !lua_isnoneornil(L, 5),
  };
  if (options.has_score_threshold) options.score_threshold = (float)check_real(L, 5, "score_threshold");
  glnn_array *result = glnn_push_array_box(L);
  glnn_error error;
  return glnn_return_array(L, result, glnn_array_suppress(result, &boxes, &scores, &options, &error), &error);
}

void glnn_register_array(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"from_list", glnn_array_from_list},
      {"to_list", glnn_array_to_list},
      {"item_size", item_size},
      {"byte_size", byte_size},
      {"convert", cast},
      {"narrow", narrow},
      {"view", view},
      {"pad", pad},
      {"concat", concat},
      {"take", take},
      {"map", map},
      {"reduce", reduce},
      {"arange", arange},
      {"random", random_array},
      {"nonzero", nonzero},
      {"suppress", suppress},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  glnn_register_blocks(L);
  lua_newtable(L);
  for (const glnn_map *function = glnn_maps; function->name != NULL; function++) {
    lua_pushboolean(L, true);
    lua_setfield(L, -2, function->name);
  }
  lua_setfield(L, -2, "maps");
  lua_setfield(L, -2, "array");
}
