/* Vocabularies. Their arrays are userdata, kept alive by a list that is the vocabulary's user value. */
#include "bindings/text/module.h"

static const char type_name[] = "glnn.Vocabulary";

/* So that the memory to spell one stays under 2 GiB. */
enum { LIMIT_WORD_BYTES = 16 << 20 };

/* The stack while one is made. */
enum { DESCRIPTION = 1, SELF, KEPT };

const glnn_vocabulary *glnn_check_vocabulary(lua_State *L, int index) { return luaL_checkudata(L, index, type_name); }

static void *keep_memory(lua_State *L, size_t count, size_t size) {
  void *memory = glnn_push_memory(L, count, size);
  lua_rawseti(L, KEPT, (int)lua_rawlen(L, KEPT) + 1);
  return memory;
}

static void read_tokens(lua_State *L, glnn_vocabulary *self) {
  self->size = glnn_push_list_field(L, DESCRIPTION, "tokens");
  if (self->size > GLNN_LIMIT_TOKENS)
    glnn_raise(L, "unsupported tokenizer: it is past the limit of %d tokens", GLNN_LIMIT_TOKENS);
  int list = lua_gettop(L);
  glnn_trie_entry *entries = glnn_push_memory(L, self->size + 1, sizeof *entries);
  size_t count = 0;
  for (size_t id = 0; id < self->size; id++) {
    lua_rawgeti(L, list, (int)id + 1);
    glnn_span text = lua_toboolean(L, -1) ? glnn_check_text(L, -1) : (glnn_span){0};
    if (text.size > GLNN_LIMIT_TOKEN_BYTES)
      glnn_raise(L, "unsupported tokenizer: a token is past the limit of %d bytes", GLNN_LIMIT_TOKEN_BYTES);
    if (text.size > 0) entries[count++] = (glnn_trie_entry){text, (int32_t)id};
    lua_pop(L, 1); /* the list keeps it alive */
  }
  glnn_trie_node *trie = keep_memory(L, glnn_trie_prepare(entries, count), sizeof *trie);
  glnn_trie_build(trie, entries, count);
  self->trie = trie;
}

static void read_special(lua_State *L, glnn_vocabulary *self) {
  bool *special = keep_memory(L, self->size, sizeof *special);
  for (size_t item = glnn_push_list_field(L, DESCRIPTION, "special"); item > 0; item--) {
    size_t id = (size_t)glnn_whole_item(L, -1, item, 0, GLNN_LIMIT_TOKENS);
    if (id < self->size) special[id] = true;
  }
  self->special = special;
}

static void read_scores(lua_State *L, glnn_vocabulary *self) {
  double *scores = keep_memory(L, self->size, sizeof *scores);
  size_t count = glnn_push_list_field(L, DESCRIPTION, "scores");
  for (size_t id = 0; id < count && id < self->size; id++) {
    lua_rawgeti(L, -1, (int)id + 1);
    scores[id] = lua_tonumber(L, -1);
    lua_pop(L, 1);
    if (id == 0 || scores[id] < self->least_score) self->least_score = scores[id];
  }
  self->scores = scores;
}

static void read_merges(lua_State *L, glnn_vocabulary *self) {
  size_t count = glnn_push_list_field(L, DESCRIPTION, "merges") / 3;
  if (!lua_istable(L, -1)) return;
  self->merge_slots = 1;
  while (self->merge_slots <= count + count / 2) self->merge_slots *= 2;
  self->merges = keep_memory(L, self->merge_slots, sizeof *self->merges);
  for (size_t index = 0; index < count; index++) {
    int32_t ids[3];
    for (size_t part = 0; part < 3; part++)
      ids[part] = glnn_whole_item(L, -1, 3 * index + part + 1, 0, (int32_t)self->size - 1);
    glnn_add_merge(self, (glnn_merge){ids[0], ids[1], ids[2], (uint32_t)index + 1});
  }
}

/* These leave the field on the stack, which keeps a string alive. */
static bool flag_field(lua_State *L, int index, const char *name) {
  lua_getfield(L, index, name);
  return lua_toboolean(L, -1);
}

static glnn_span text_field(lua_State *L, int index, const char *name) {
  return flag_field(L, index, name) ? glnn_check_text(L, -1) : (glnn_span){0};
}

static int32_t whole_field(lua_State *L, int index, const char *name, int32_t absent) {
  return flag_field(L, index, name) ? (int32_t)glnn_check_whole(L, -1, name, 0, INT32_MAX) : absent;
}

static glnn_spelling check_spelling(lua_State *L, int index) {
  luaL_checktype(L, index, LUA_TTABLE);
  return (glnn_spelling){
      .unknown = whole_field(L, index, "unknown", GLNN_NO_TOKEN),
      .fuse_unknown = flag_field(L, index, "fuse_unknown"),
      .byte_fallback = flag_field(L, index, "byte_fallback"),
      .whole_words = flag_field(L, index, "whole_words"),
      .prefix = text_field(L, index, "prefix"),
      .suffix = text_field(L, index, "suffix"),
      .most_characters = (size_t)whole_field(L, index, "most_characters", INT32_MAX),
  };
}

/* vocabulary:METHOD(words, spelling, literal, ids) */
static int spell_words(lua_State *L, glnn_speller *spell) {
  enum { WORDS = 2, SPELLING, LITERAL, IDS };
  luaL_checktype(L, WORDS, LUA_TTABLE);
  luaL_checktype(L, IDS, LUA_TTABLE);
  glnn_spelling spelling = check_spelling(L, SPELLING);
  spelling.vocabulary = glnn_check_vocabulary(L, 1);
  spelling.literal = lua_toboolean(L, LITERAL);

  int top = lua_gettop(L);
  size_t room = 0;
  void *memory = NULL;
  int32_t *ids = NULL;
  int written = (int)lua_rawlen(L, IDS);
  for (size_t item = 1, count = lua_rawlen(L, WORDS); item <= count; item++) {
    lua_rawgeti(L, WORDS, (int)item);
    glnn_span word = glnn_check_text(L, -1);
    lua_pop(L, 1); /* the list keeps it alive */
    if (word.size == 0) continue;
    if (word.size > LIMIT_WORD_BYTES)
      glnn_raise(L, "unsupported text: a word is past the limit of %d bytes", LIMIT_WORD_BYTES);
    if (word.size > room) {
      room = word.size + word.size / 8;
      lua_settop(L, top);
      memory = lua_newuserdata(L, room * GLNN_SPELLING_MEMORY_PER_BYTE); /* not zeroed: most is never touched */
      ids = glnn_push_memory(L, room, sizeof *ids);
    }
    for (size_t index = 0, found = spell(&spelling, word, memory, ids); index < found; index++) {
      lua_pushinteger(L, ids[index]);
      lua_rawseti(L, IDS, ++written);
    }
  }
  return 0;
}

static int bpe(lua_State *L) { return spell_words(L, glnn_spell_bpe); }
static int unigram(lua_State *L) { return spell_words(L, glnn_spell_unigram); }
static int wordpiece(lua_State *L) { return spell_words(L, glnn_spell_wordpiece); }

/* vocabulary:find(text, from, literal) */
static int find(lua_State *L) {
  glnn_spelling spelling = {.vocabulary = glnn_check_vocabulary(L, 1), .literal = lua_toboolean(L, 4)};
  glnn_span text = glnn_check_text(L, 2);
  for (size_t at = (size_t)glnn_check_whole(L, 3, "a position", 1, INT32_MAX) - 1; at < text.size; at++) {
    glnn_match match = glnn_longest_token(&spelling, spelling.vocabulary->trie, glnn_span_part(text, at, text.size));
    if (match.id == GLNN_NO_TOKEN) continue;
    lua_pushinteger(L, (lua_Integer)at + 1);
    lua_pushinteger(L, (lua_Integer)at + (lua_Integer)match.size);
    lua_pushinteger(L, match.id);
    return 3;
  }
  return 0;
}

int glnn_new_vocabulary(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"bpe", bpe}, {"unigram", unigram}, {"wordpiece", wordpiece}, {"find", find}, {NULL, NULL},
  };
  luaL_checktype(L, DESCRIPTION, LUA_TTABLE);
  lua_settop(L, DESCRIPTION);
  glnn_vocabulary *self = glnn_push_object(L, sizeof *self, type_name, methods);
  lua_newtable(L);
  read_tokens(L, self);
  read_special(L, self);
  read_scores(L, self);
  read_merges(L, self);
  lua_settop(L, KEPT);
  lua_setuservalue(L, SELF);
  return 1;
}
