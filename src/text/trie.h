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

/* A node that is still to be filled in, from the entries that share its `depth` bytes. */
typedef struct {
  uint32_t node, first, end, depth;
} glnn_trie_task;

/* A trie while it is built. The caller fills in the fields from `trie` to `count`. */
typedef struct {
  glnn_trie_node *trie;             /* with room for one more than the entries have bytes */
  glnn_trie_entry *entries, *spare; /* each with room for `count` */
  glnn_trie_task *tasks;            /* with room for one more */
  uint32_t count, used, waiting;
} glnn_trie_builder;

void glnn_trie_start(glnn_trie_builder *builder);

/* Goes through about `work` entries, and says whether the trie is whole. Of equal texts, the last entry is kept. */
bool glnn_trie_build(glnn_trie_builder *builder, size_t work);

/* Each gives NULL if there is no such node, or if `from` is NULL. */
const glnn_trie_node *glnn_trie_step(const glnn_trie_node *trie, const glnn_trie_node *from, uint8_t byte);
const glnn_trie_node *glnn_trie_walk(const glnn_trie_node *trie, const glnn_trie_node *from, glnn_span text);

#endif
