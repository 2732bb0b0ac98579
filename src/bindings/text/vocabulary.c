/* Vocabularies. Their arrays are userdata, kept alive by a list that is the vocabulary's user value. */
#include "bindings/text/module.h"

static const char type_name[] = "glnn.Vocabulary";

/* So that the memory to spell one stays under 2 GiB. */
enum { LIMIT_WORD_BYTES = 16 << 20 };

/* The entries that one call of `build` goes through: a fraction of a millisecond's work. */
enum { BUILD_WORK = 16384 };

/* So that a trie's nodes can be counted in 32 bits. */
enum { LIMIT_VOCABULARY_BYTES = 1 << 28 };

/* The stack while one is made. */
enum { DESCRIPTION = 1, SELF, KEPT };

/* The first item of the user value lists what only the building needs. */
enum { SCAFFOLDING = 1 };

typedef struct {
  glnn_vocabulary vocabulary; /* has no trie until the builder ends */
  glnn_trie_builder builder;
  uint32_t merge_count, most_merges;
} vocabulary_box;

static glnn_vocabulary *check_built(lua_State *L, int index) {
  vocabulary_box *box = luaL_checkudata(L, index, type_name);
  luaL_argcheck(L, box->vocabulary.trie != NULL, index, "it is not built yet");
  return &box->vocabulary;
}

const glnn_vocabulary *glnn_check_vocabulary(lua_State *L, int index) { return check_built(L, index); }

/* Memory that the list at `keeper` keeps alive. It is not zeroed, so pages that are never used cost nothing. */
static void *keep_in(lua_State *L, int keeper, size_t count, size_t size) {
  if (count > SIZE_MAX / size) glnn_raise(L, "not enough memory");
  void *memory = lua_newuserdata(L, count * size);
  lua_rawseti(L, keeper, (int)lua_rawlen(L, keeper) + 1);
  return memory;
}

static void *keep_memory(lua_State *L, size_t count, size_t size) {
  return memset(keep_in(L, KEPT, count, size), 0, count * size);
}

static void read_tokens(lua_State *L, glnn_vocabulary *self, glnn_trie_builder *builder) {
  lua_newtable(L);
  int scaffolding = lua_gettop(L);
  lua_pushvalue(L, scaffolding);
  lua_rawseti(L, KEPT, SCAFFOLDING);
  self->size = glnn_push_list_field(L, DESCRIPTION, "tokens");
  if (self->size > GLNN_LIMIT_TOKENS)
    glnn_raise(L, "unsupported tokenizer: it is past the limit of %d tokens", GLNN_LIMIT_TOKENS);
  int list = lua_gettop(L);
  lua_createtable(L, (int)self->size, 0); /* keeps the texts alive, whatever becomes of the list */
  builder->entries = keep_in(L, scaffolding, self->size, sizeof *builder->entries);
  size_t bytes = 0;
  for (size_t id = 0; id < self->size; id++) {
    lua_rawgeti(L, list, (int)id + 1);
    glnn_span text = lua_toboolean(L, -1) ? glnn_check_text(L, -1) : (glnn_span){0};
    if (text.size > GLNN_LIMIT_TOKEN_BYTES)
      glnn_raise(L, "unsupported tokenizer: a token is past the limit of %d bytes", GLNN_LIMIT_TOKEN_BYTES);
    if (text.size > 0) builder->entries[builder->count++] = (glnn_trie_entry){text, (int32_t)id};
    bytes += text.size;
    if (bytes > LIMIT_VOCABULARY_BYTES)
      glnn_raise(L, "unsupported tokenizer: its tokens are past the limit of %d bytes", LIMIT_VOCABULARY_BYTES);
    lua_rawseti(L, list + 1, (int)id + 1);
  }
  lua_setfield(L, scaffolding, "texts");
  builder->spare = keep_in(L, scaffolding, builder->count, sizeof *builder->spare);
  builder->tasks = keep_in(L, scaffolding, builder->count + 1, sizeof *builder->tasks);
  builder->trie = keep_in(L, scaffolding, bytes + 1, sizeof *builder->trie);
  glnn_trie_start(builder);
}

/* vocabulary:build() */
static int build(lua_State *L) {
  vocabulary_box *box = luaL_checkudata(L, 1, type_name);
  if (box->vocabulary.trie == NULL && glnn_trie_build(&box->builder, BUILD_WORK)) {
    size_t size = box->builder.used * sizeof *box->builder.trie;
    lua_getuservalue(L, 1);
    void *trie = lua_newuserdata(L, size);
    box->vocabulary.trie = memcpy(trie, box->builder.trie, size);
    lua_rawseti(L, -2, SCAFFOLDING);
  }
  lua_pushboolean(L, box->vocabulary.trie != NULL);
  return 1;
}

/* vocabulary:reserve(ids) */
static int reserve(lua_State *L) {
  glnn_vocabulary *self = check_built(L, 1);
  luaL_checktype(L, 2, LUA_TTABLE);
  memset(self->reserved, 0, self->size * sizeof *self->reserved);
  for (size_t item = lua_rawlen(L, 2); item > 0; item--) {
    size_t id = (size_t)glnn_whole_item(L, 2, item, 0, GLNN_LIMIT_TOKENS);
    if (id < self->size) self->reserved[id] = true;
  }
  return 0;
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

static void make_room_for_merges(lua_State *L, vocabulary_box *box) {
  glnn_vocabulary *self = &box->vocabulary;
  lua_getfield(L, DESCRIPTION, "merge_count");
  if (lua_isnil(L, -1)) return;
  box->most_merges = (uint32_t)glnn_check_whole(L, -1, "the count of merges", 0, (int64_t)4 * GLNN_LIMIT_TOKENS);
  self->merge_slots = 1;
  while (self->merge_slots <= box->most_merges + box->most_merges / 2) self->merge_slots *= 2;
  self->merges = keep_memory(L, self->merge_slots, sizeof *self->merges);
}

/* vocabulary:add_merge(left, right, merged) */
static int add_merge(lua_State *L) {
  vocabulary_box *box = luaL_checkudata(L, 1, type_name);
  luaL_argcheck(L, box->merge_count < box->most_merges, 1, "it has all of its merges");
  int32_t ids[3];
  for (int part = 0; part < 3; part++)
    ids[part] = (int32_t)glnn_check_whole(L, 2 + part, "an id", 0, (int64_t)box->vocabulary.size - 1);
  glnn_add_merge(&box->vocabulary, (glnn_merge){ids[0], ids[1], ids[2], ++box->merge_count});
  return 0;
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

/* vocabulary:find(text, from) */
static int find(lua_State *L) {
  glnn_spelling spelling = {.vocabulary = glnn_check_vocabulary(L, 1)};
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
      {"bpe", bpe},     {"unigram", unigram}, {"wordpiece", wordpiece}, {"find", find},
      {"build", build}, {"reserve", reserve}, {"add_merge", add_merge}, {NULL, NULL},
  };
  luaL_checktype(L, DESCRIPTION, LUA_TTABLE);
  lua_settop(L, DESCRIPTION);
  vocabulary_box *box = glnn_push_object(L, sizeof *box, type_name, methods);
  glnn_vocabulary *self = &box->vocabulary;
  lua_newtable(L);
  read_tokens(L, self, &box->builder);
  self->reserved = keep_memory(L, self->size, sizeof *self->reserved);
  read_scores(L, self);
  make_room_for_merges(L, box);
  lua_settop(L, KEPT);
  lua_setuservalue(L, SELF);
  return 1;
}
