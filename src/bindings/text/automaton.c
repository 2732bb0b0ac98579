/* Automata. Each keeps its vocabulary and its states alive in its user value. */
#include "text/automaton.h"

#include "bindings/text/module.h"

static const char type_name[] = "glnn.Automaton";

typedef struct {
  const glnn_vocabulary *vocabulary;
  int32_t count, added;
  glnn_state *states;
} automaton;

static size_t check_state(lua_State *L, const automaton *self) {
  luaL_argcheck(L, self->added == self->count, 1, "it lacks states");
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
  int32_t most_left = (int32_t)glnn_check_whole(L, 3, "the tokens left", -1, INT32_MAX);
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

/* automaton:add(state) */
static int add(lua_State *L) {
  automaton *self = luaL_checkudata(L, 1, type_name);
  luaL_argcheck(L, self->added < self->count, 1, "it has all of its states");
  luaL_checktype(L, 2, LUA_TTABLE);
  lua_getfield(L, 2, "bytes_left");
  glnn_state state = {.bytes_left = (int32_t)glnn_check_whole(L, -1, "bytes_left", 0, self->count)};
  size_t size = glnn_push_list_field(L, 2, "edges");
  for (size_t item = 1; item + 2 <= size; item += 3) {
    int32_t first = glnn_whole_item(L, -1, item, 0, UINT8_MAX);
    int32_t last = glnn_whole_item(L, -1, item + 1, 0, UINT8_MAX);
    uint16_t target = (uint16_t)glnn_whole_item(L, -1, item + 2, 1, self->count);
    for (int32_t byte = first; byte <= last; byte++) state.next[byte] = target;
  }
  size_t index = (size_t)++self->added;
  self->states[index] = state;
  self->states[index].tokens_left = glnn_count_tokens_left(self->states, index, self->vocabulary->trie);
  return 0;
}

/* tokens.automaton(vocabulary, count) */
int glnn_new_automaton(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"add", add}, {"follow", follow}, {"tokens_left", tokens_left}, {"mask", mask}, {NULL, NULL},
  };
  const glnn_vocabulary *vocabulary = glnn_check_vocabulary(L, 1);
  int32_t count = (int32_t)glnn_check_whole(L, 2, "the count of states", 1, GLNN_LIMIT_STATES);
  automaton *self = glnn_push_object(L, sizeof *self, type_name, methods);
  lua_createtable(L, 2, 0);
  lua_pushvalue(L, 1);
  lua_rawseti(L, -2, 1);
  glnn_state *states = lua_newuserdata(L, ((size_t)count + 1) * sizeof *states); /* each is written as it is added */
  lua_rawseti(L, -2, 2);
  lua_setuservalue(L, -2);
  states[GLNN_DEAD_STATE] = (glnn_state){.bytes_left = GLNN_NEVER, .tokens_left = GLNN_NEVER};
  *self = (automaton){.vocabulary = vocabulary, .count = count, .states = states};
  return 1;
}
