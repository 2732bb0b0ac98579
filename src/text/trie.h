/* A trie of tokens, in one array whose first node is the root. A node's children are adjacent, and sorted. */
#ifndef GLNN_TEXT_TRIE_H
#define GLNN_TEXT_TRIE_H

#include "text/span.h"

enum { GLNN_NO_TOKEN = -1 };

typedef struct {
  int32_t id; /* of the token that ends here, or GLNN_NO_TOKEN */
  uint32_t first_child;
  uint16_t child_count;
  uint8_t byte;
} glnn_trie_node;

typedef struct {
  glnn_span text; /* not empty */
  int32_t id;
} glnn_trie_entry;

/* Sorts the entries, and returns how many nodes their trie has. */
size_t glnn_trie_prepare(glnn_trie_entry *entries, size_t count);

/* Of entries with the same text, the one with the highest id is kept. */
void glnn_trie_build(glnn_trie_node *trie, const glnn_trie_entry *entries, size_t count);

/* Each gives NULL if there is no such node, or if `from` is NULL. */
const glnn_trie_node *glnn_trie_step(const glnn_trie_node *trie, const glnn_trie_node *from, uint8_t byte);
const glnn_trie_node *glnn_trie_walk(const glnn_trie_node *trie, const glnn_trie_node *from, glnn_span text);

#endif
