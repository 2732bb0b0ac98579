/* Automata. Each keeps its vocabulary alive in its user value. */
#include "text/automaton.h"

#include "bindings/text/module.h"

static const char type_name[] = "glnn.Automaton";

typedef struct {
  const glnn_vocabulary *vocabulary;
  int32_t count;
  glnn_state states[];
} automaton;

static size_t check_state(lua_State *L, const automaton *self) {
  return (size_t)glnn_check_whole(L, 2, "a state", 1, self->count);
}

/* automaton:follow(state, text) */
static int follow(lua_State *L) {
  const automaton *self = luaL_checkudata(L, 1, type_name);
  size_t state = check_state(L, self);
  glnn_span text = glnn_check_text(L, 3);
  for (size_t at = 0; at < text.size; at++) state = self->states[state].next[text.data[at]];
  lua_pushinteger(L, (lua_Integer)state);
  return state != GLNN_DEAD_STATE;
}

/* automaton:tokens_left(state) */
static int tokens_left(lua_State *L) {
  const automaton *self = luaL_checkudata(L, 1, type_name);
  int32_t left = self->states[check_state(L, self)].tokens_left;
  lua_pushinteger(L, left);
  return left != GLNN_NEVER;
}

/* automaton:mask(state, most_left, size, also) */
static int mask(lua_State *L) {
  const automaton *self = luaL_checkudata(L, 1, type_name);
  size_t state = check_state(L, self);
  int32_t most_left = (int32_t)glnn_check_whole(L, 3, "the tokens left", 0, INT32_MAX);
  int32_t size = (int32_t)glnn_check_whole(L, 4, "a mask's size", (int64_t)self->vocabulary->size, GLNN_LIMIT_TOKENS);
  luaL_checktype(L, 5, LUA_TTABLE);
  size_t words = ((size_t)size + 31) / 32;
  uint8_t *bits = glnn_push_memory(L, words, sizeof(uint32_t));
  for (size_t item = lua_rawlen(L, 5); item > 0; item--) {
    int32_t id = glnn_whole_item(L, 5, item, 0, size - 1);
    bits[id / 8] |= (uint8_t)(1 << id % 8);
  }
  int32_t highest_left = glnn_mark_tokens(self->states, state, self->vocabulary->trie, most_left, bits);
  lua_pushlstring(L, (const char *)bits, words * sizeof(uint32_t));
  lua_pushinteger(L, highest_left);
  return 2;
}

static void read_state(lua_State *L, automaton *self, glnn_state *state) {
  luaL_checktype(L, -1, LUA_TTABLE);
  lua_getfield(L, -1, "bytes_left");
  state->bytes_left = (int32_t)glnn_check_whole(L, -1, "bytes_left", 0, self->count);
  size_t size = glnn_push_list_field(L, -2, "edges");
  for (size_t item = 1; item + 2 <= size; item += 3) {
    int32_t first = glnn_whole_item(L, -1, item, 0, UINT8_MAX);
    int32_t last = glnn_whole_item(L, -1, item + 1, 0, UINT8_MAX);
    uint16_t target = (uint16_t)glnn_whole_item(L, -1, item + 2, 1, self->count);
    for (int32_t byte = first; byte <= last; byte++) state->next[byte] = target;
  }
  lua_pop(L, 2);
}

/* tokens.automaton(vocabulary, states) */
int glnn_new_automaton(lua_State *L) {
  static const luaL_Reg methods[] = {{"follow", follow}, {"tokens_left", tokens_left}, {"mask", mask}, {NULL, NULL}};
  const glnn_vocabulary *vocabulary = glnn_check_vocabulary(L, 1);
  luaL_checktype(L, 2, LUA_TTABLE);
  size_t count = lua_rawlen(L, 2);
  luaL_argcheck(L, count <= GLNN_LIMIT_STATES, 2, "too many states");
  automaton *self = glnn_push_object(L, sizeof *self + (count + 1) * sizeof(glnn_state), type_name, methods);
  self->vocabulary = vocabulary;
  self->count = (int32_t)count;
  lua_createtable(L, 1, 0);
  lua_pushvalue(L, 1);
  lua_rawseti(L, -2, 1);
  lua_setuservalue(L, -2);

  for (size_t state = 1; state <= count; state++) {
    lua_rawgeti(L, 2, (int)state);
    read_state(L, self, &self->states[state]);
    lua_pop(L, 1);
  }
  glnn_count_tokens_left(self->states, count, vocabulary->trie);
  return 1;
}
