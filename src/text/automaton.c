#include "text/automaton.h"

/* The fewest tokens left after one that continues from `node`, along a shortest way. That leads only to earlier states.
 */
static int32_t fewest_after(const glnn_state *states, const glnn_state *from, const glnn_trie_node *trie,
                            const glnn_trie_node *node) {
  int32_t fewest = GLNN_NEVER;
  for (size_t index = 0; index < node->child_count; index++) {
    const glnn_trie_node *child = &trie[node->first_child + index];
    const glnn_state *next = &states[from->next[child->byte]];
    if (next >= from || next->bytes_left != from->bytes_left - 1) continue;
    if (child->id != GLNN_NO_TOKEN && next->tokens_left < fewest) fewest = next->tokens_left;
    int32_t further = fewest_after(states, next, trie, child);
    if (further < fewest) fewest = further;
  }
  return fewest;
}

int32_t glnn_count_tokens_left(const glnn_state *states, size_t state, const glnn_trie_node *trie) {
  if (states[state].bytes_left == 0) return 0;
  int32_t after = fewest_after(states, &states[state], trie, trie);
  return after == GLNN_NEVER ? GLNN_NEVER : after + 1;
}

typedef struct {
  const glnn_state *states;
  const glnn_trie_node *trie;
  int32_t most_left, highest_left;
  uint8_t *bits;
} marking;

static void mark_below(marking *job, const glnn_state *from, const glnn_trie_node *node) {
  for (size_t index = 0; index < node->child_count; index++) {
    const glnn_trie_node *child = &job->trie[node->first_child + index];
    if (from->next[child->byte] == GLNN_DEAD_STATE) continue;
    const glnn_state *next = &job->states[from->next[child->byte]];
    if (child->id != GLNN_NO_TOKEN && next->tokens_left != GLNN_NEVER) {
      if (next->tokens_left > job->highest_left) job->highest_left = next->tokens_left;
      if (next->tokens_left <= job->most_left) job->bits[child->id / 8] |= (uint8_t)(1 << child->id % 8);
    }
    mark_below(job, next, child);
  }
}

int32_t glnn_mark_tokens(const glnn_state *states, size_t from, const glnn_trie_node *trie, int32_t most_left,
                         uint8_t *bits) {
  marking job = {states, trie, most_left, 0, bits};
  mark_below(&job, &states[from], trie);
  return job.highest_left;
}
