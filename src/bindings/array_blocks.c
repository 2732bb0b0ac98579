/* core.array: the block formats of quantized weights. */
#include "array/blocks.h"
#include "bindings/array.h"

typedef bool block_operation(glnn_array *, const glnn_array *, const glnn_block_format *, glnn_error *);

static int apply(lua_State *L, block_operation *operation) {
  glnn_array source = glnn_check_array(L, 1);
  const char *name = glnn_check_string(L, 2, "a block format", NULL);
  const glnn_block_format *format = glnn_block_format_find(name);
  if (format == NULL) glnn_raise(L, "unsupported block format '%.80s'", name);
  glnn_array *result = glnn_push_array_box(L);
  glnn_error error;
  return glnn_return_array(L, result, operation(result, &source, format, &error), &error);
}

static int split_blocks(lua_State *L) { return apply(L, glnn_blocks_split); }
static int decode_blocks(lua_State *L) { return apply(L, glnn_blocks_decode); }
static int encode_blocks(lua_State *L) { return apply(L, glnn_blocks_encode); }

static int pack_bits(lua_State *L) {
  glnn_array source = glnn_check_array(L, 1);
  int shift = (int)glnn_check_whole(L, 2, "pack_bits: the shift", 0, 7);
  int bits = (int)glnn_check_whole(L, 3, "pack_bits: the bits", 1, 4);
  glnn_array *result = glnn_push_array_box(L);
  glnn_error error;
  return glnn_return_array(L, result, glnn_pack_bits(result, &source, shift, bits, &error), &error);
}

/* interleave_planes(rows, plane, words, plane, words, ...) */
static int interleave_planes(lua_State *L) {
  enum { MOST_PLANES = 4 };
  size_t rows = (size_t)glnn_check_whole(L, 1, "interleave_planes: the rows", 1, GLNN_MAX_BYTES);
  int count = lua_gettop(L) / 2;
  if (count < 1 || count > MOST_PLANES) glnn_raise(L, "interleave_planes takes 1 to %d planes", MOST_PLANES);
  glnn_plane planes[MOST_PLANES];
  for (int index = 0; index < count; index++) {
    planes[index].array = glnn_check_array(L, 2 + 2 * index);
    planes[index].words = (size_t)glnn_check_whole(L, 3 + 2 * index, "a plane's words", 1, GLNN_MAX_BYTES / 4);
  }
  glnn_array *result = glnn_push_array_box(L);
  glnn_error error;
  return glnn_return_array(L, result, glnn_interleave_planes(result, planes, (size_t)count, rows, &error), &error);
}

static void set_whole(lua_State *L, const char *name, int64_t value) {
  glnn_push_whole(L, value);
  lua_setfield(L, -2, name);
}

void glnn_register_blocks(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"split_blocks", split_blocks}, {"decode_blocks", decode_blocks},         {"encode_blocks", encode_blocks},
      {"pack_bits", pack_bits},       {"interleave_planes", interleave_planes}, {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
  lua_newtable(L);
  for (const glnn_block_format *format = glnn_block_formats; format->name != NULL; format++) {
    lua_newtable(L);
    set_whole(L, "elements", (int64_t)format->elements);
    set_whole(L, "size", (int64_t)format->size);
    set_whole(L, "bits", format->bits);
    lua_pushstring(L, glnn_scaling_names[format->scaling]);
    lua_setfield(L, -2, "scaling");
    lua_pushboolean(L, format->is_nonlinear);
    lua_setfield(L, -2, "is_nonlinear");
    lua_setfield(L, -2, format->name);
  }
  lua_setfield(L, -2, "block_formats");
}
