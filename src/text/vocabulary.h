/* A vocabulary, and the three ways to spell a word with it. Each takes time near linear in the word's size. */
#ifndef GLNN_TEXT_VOCABULARY_H
#define GLNN_TEXT_VOCABULARY_H

#include "text/trie.h"

/* A token's size bounds the depth of recursion over a trie, and the work at each byte of a word. */
enum { GLNN_LIMIT_TOKEN_BYTES = 2048, GLNN_LIMIT_TOKENS = 1 << 22 };

typedef struct {
  int32_t left, right, merged;
  uint32_t rank; /* from 1; 0 marks a free slot */
} glnn_merge;

typedef struct {
  const glnn_trie_node *trie;
  size_t size;    /* ids are below it */
  bool *reserved; /* by id: literal text is never spelt with it */
  const double *scores;
  double least_score;
  glnn_merge *merges; /* a hash table; without one, BPE joins the pair whose token scores highest */
  size_t merge_slots; /* a power of two, more than there are merges */
} glnn_vocabulary;

typedef struct {
  const glnn_vocabulary *vocabulary;
  bool literal;    /* reserved tokens are out of bounds */
  int32_t unknown; /* or GLNN_NO_TOKEN, to drop what cannot be spelt */
  bool fuse_unknown, byte_fallback;
  bool whole_words;       /* BPE: a word that is a token skips the merges */
  glnn_span prefix;       /* of a token that continues a word */
  glnn_span suffix;       /* of a token that ends one */
  size_t most_characters; /* WordPiece: a longer word is unknown */
} glnn_spelling;

/* Each writes at most one id for each byte of the word, and returns how many. `memory` has this much for each. */
enum { GLNN_SPELLING_MEMORY_PER_BYTE = 72 };
typedef size_t glnn_speller(const glnn_spelling *spelling, glnn_span word, void *memory, int32_t *ids);
glnn_speller glnn_spell_bpe, glnn_spell_unigram, glnn_spell_wordpiece;

/* A later merge of the same pair replaces an earlier one. */
void glnn_add_merge(glnn_vocabulary *vocabulary, glnn_merge merge);

/* The token that ends at a node, which may be NULL. */
int32_t glnn_token_at(const glnn_spelling *spelling, const glnn_trie_node *node);

typedef struct {
  int32_t id;
  size_t size;
} glnn_match;

/* The longest token that leads from a node along the start of `text`. */
glnn_match glnn_longest_token(const glnn_spelling *spelling, const glnn_trie_node *from, glnn_span text);

/* Appends ids for text that has no token: those of its bytes, or the unknown token. Returns the new count. */
size_t glnn_spell_unknown(const glnn_spelling *spelling, glnn_span text, int32_t *ids, size_t count);

#endif
