/* A deterministic automaton over bytes, and the tokens that it lets through. */
#ifndef GLNN_TEXT_AUTOMATON_H
#define GLNN_TEXT_AUTOMATON_H

#include "text/trie.h"

enum { GLNN_DEAD_STATE = 0, GLNN_LIMIT_STATES = 60000, GLNN_NEVER = INT32_MAX };

typedef struct {
  uint16_t next[256];
  int32_t bytes_left;  /* on the shortest way to the end; 0 where the text may end */
  int32_t tokens_left; /* that spell one of the shortest ways, or GLNN_NEVER */
} glnn_state;

/* A state's tokens_left, from those of the states before it. They are numbered from 1, in the order of bytes_left. */
int32_t glnn_count_tokens_left(const glnn_state *states, size_t state, const glnn_trie_node *trie);

/* Sets the bit of each token that leads from `from` to a state with at most `most_left` tokens left. Returns the least
 * such bound that would leave out no more tokens than no bound at all. */
int32_t glnn_mark_tokens(const glnn_state *states, size_t from, const glnn_trie_node *trie, int32_t most_left,
                         uint8_t *bits);

#endif
