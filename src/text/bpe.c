/* Byte-pair encoding: a word starts as its characters, and the best pair of neighbours merges until none can. */
#include "text/unicode.h"
#include "text/vocabulary.h"

enum { NO_SYMBOL = -1 };

typedef struct {
  int32_t id;
  uint32_t start, end; /* equal once it has merged into the one before */
  int32_t previous, next;
} symbol;

/* A merge of symbol `left` with the next. It is stale unless that one still ends at `end`. */
typedef struct {
  double rank;
  int32_t left, merged;
  uint32_t end;
} candidate;

/* The queue starts with one candidate for each symbol, and a merge takes one out and puts at most two in. */
_Static_assert(sizeof(symbol) + 2 * sizeof(candidate) <= GLNN_SPELLING_MEMORY_PER_BYTE, "a word's memory suffices");

typedef struct {
  const glnn_spelling *spelling;
  glnn_span word;
  symbol *symbols;
  candidate *queue; /* a binary heap */
  size_t queued;
} merging;

/* The pair's slot, or the free one where it would go. */
static glnn_merge *find_merge(const glnn_vocabulary *vocabulary, int32_t left, int32_t right) {
  uint64_t hash = ((uint64_t)left << 32 | (uint32_t)right) * UINT64_C(0x9e3779b97f4a7c15);
  for (size_t slot = (size_t)(hash >> 36);; slot++) {
    glnn_merge *merge = &vocabulary->merges[slot & (vocabulary->merge_slots - 1)];
    if (merge->rank == 0 || (merge->left == left && merge->right == right)) return merge;
  }
}

void glnn_add_merge(glnn_vocabulary *vocabulary, glnn_merge merge) {
  *find_merge(vocabulary, merge.left, merge.right) = merge;
}

static bool comes_first(candidate a, candidate b) { return a.rank != b.rank ? a.rank < b.rank : a.left < b.left; }

static void enqueue(merging *state, candidate added) {
  size_t at = state->queued++;
  for (; at > 0 && comes_first(added, state->queue[(at - 1) / 2]); at = (at - 1) / 2)
    state->queue[at] = state->queue[(at - 1) / 2];
  state->queue[at] = added;
}

static candidate dequeue(merging *state) {
  candidate *queue = state->queue;
  candidate first = queue[0], last = queue[--state->queued];
  size_t at = 0;
  for (size_t child = 1; child < state->queued; child = 2 * at + 1) {
    if (child + 1 < state->queued && comes_first(queue[child + 1], queue[child])) child++;
    if (!comes_first(queue[child], last)) break;
    queue[at] = queue[child];
    at = child;
  }
  queue[at] = last;
  return first;
}

static int32_t token_of(const glnn_spelling *spelling, glnn_span text) {
  const glnn_trie_node *trie = spelling->vocabulary->trie;
  return glnn_token_at(spelling, glnn_trie_walk(trie, trie, text));
}

static void consider_pair(merging *state, int32_t index) {
  if (index == NO_SYMBOL || state->symbols[index].next == NO_SYMBOL) return;
  const glnn_vocabulary *vocabulary = state->spelling->vocabulary;
  symbol left = state->symbols[index], right = state->symbols[left.next];
  if (vocabulary->merges == NULL) {
    int32_t merged = token_of(state->spelling, glnn_span_part(state->word, left.start, right.end));
    if (merged != GLNN_NO_TOKEN) enqueue(state, (candidate){-vocabulary->scores[merged], index, merged, right.end});
    return;
  }
  const glnn_merge *merge = find_merge(vocabulary, left.id, right.id);
  if (merge->rank == 0 || (state->spelling->literal && vocabulary->reserved[merge->merged])) return;
  enqueue(state, (candidate){merge->rank, index, merge->merged, right.end});
}

static int32_t character_token(const glnn_spelling *spelling, glnn_span word, size_t start, size_t end) {
  const glnn_trie_node *trie = spelling->vocabulary->trie;
  const glnn_trie_node *node = start > 0 ? glnn_trie_walk(trie, trie, spelling->prefix) : trie;
  node = glnn_trie_walk(trie, node, glnn_span_part(word, start, end));
  return glnn_token_at(spelling, end == word.size ? glnn_trie_walk(trie, node, spelling->suffix) : node);
}

/* Returns how many symbols there are. A character that will be dropped gets none, so its neighbours may merge. */
static int32_t split_characters(merging *state) {
  const glnn_spelling *spelling = state->spelling;
  bool keeps_unknown = spelling->unknown != GLNN_NO_TOKEN || spelling->byte_fallback;
  int32_t count = 0;
  for (uint32_t start = 0; start < state->word.size;) {
    uint32_t end = start + (uint32_t)glnn_character_at(state->word, start).size;
    int32_t id = character_token(spelling, state->word, start, end);
    if (id != GLNN_NO_TOKEN || keeps_unknown) {
      state->symbols[count] = (symbol){id, start, end, count - 1, count + 1};
      count++;
    }
    start = end;
  }
  if (count > 0) state->symbols[count - 1].next = NO_SYMBOL;
  return count;
}

static void merge_pair(merging *state, candidate pair) {
  symbol *left = &state->symbols[pair.left];
  if (left->start == left->end || left->next == NO_SYMBOL) return;
  symbol *right = &state->symbols[left->next];
  if (right->end != pair.end) return;

  left->id = pair.merged;
  left->end = right->end;
  left->next = right->next;
  right->start = right->end;
  if (left->next != NO_SYMBOL) state->symbols[left->next].previous = pair.left;
  consider_pair(state, left->previous);
  consider_pair(state, pair.left);
}

size_t glnn_spell_bpe(const glnn_spelling *spelling, glnn_span word, void *memory, int32_t *ids) {
  ids[0] = spelling->whole_words ? token_of(spelling, word) : GLNN_NO_TOKEN;
  if (ids[0] != GLNN_NO_TOKEN) return 1;

  candidate *queue = memory;
  merging state = {spelling, word, (symbol *)(queue + 2 * word.size), queue, 0};
  int32_t symbol_count = split_characters(&state);
  for (int32_t index = 0; index < symbol_count; index++) consider_pair(&state, index);
  while (state.queued > 0) merge_pair(&state, dequeue(&state));

  size_t count = 0;
  for (const symbol *one = state.symbols; one < state.symbols + symbol_count; one++) {
    if (one->start == one->end) continue;
    if (one->id == GLNN_NO_TOKEN) {
      count = glnn_spell_unknown(spelling, glnn_span_part(word, one->start, one->end), ids, count);
    } else {
      ids[count++] = one->id;
    }
  }
  return count;
}
