/* Unigram: the spelling whose tokens' scores have the highest sum, by the Viterbi algorithm. */
#include "text/unicode.h"
#include "text/vocabulary.h"

static const double unknown_penalty = 10;

/* The last token of the best spelling of the word up to some byte. */
typedef struct {
  double score; /* of that whole spelling */
  int32_t id;
  size_t size;     /* 0 until a spelling is found */
  size_t next_end; /* filled in on the way back */
} ending;

_Static_assert(2 * sizeof(ending) <= GLNN_SPELLING_MEMORY_PER_BYTE, "there is one ending more than there are bytes");

static void offer(ending *endings, size_t start, size_t size, int32_t id, double score) {
  ending *best = &endings[start + size];
  double total = endings[start].score + score;
  if (best->size == 0 || total > best->score) *best = (ending){total, id, size, 0};
}

static void find_endings(const glnn_spelling *spelling, glnn_span word, ending *endings) {
  const glnn_vocabulary *vocabulary = spelling->vocabulary;
  for (size_t start = 0; start < word.size;) {
    size_t character_size = glnn_character_at(word, start).size;
    bool character_known = false;
    const glnn_trie_node *node = vocabulary->trie;
    for (size_t size = 1; start + size <= word.size && node != NULL; size++) {
      node = glnn_trie_step(vocabulary->trie, node, word.data[start + size - 1]);
      int32_t id = glnn_token_at(spelling, node);
      if (id == GLNN_NO_TOKEN) continue;
      offer(endings, start, size, id, vocabulary->scores[id]);
      if (size == character_size) character_known = true;
    }
    if (!character_known)
      offer(endings, start, character_size, GLNN_NO_TOKEN, vocabulary->least_score - unknown_penalty);
    start += character_size;
  }
}

size_t glnn_spell_unigram(const glnn_spelling *spelling, glnn_span word, void *memory, int32_t *ids) {
  ending *endings = memset(memory, 0, (word.size + 1) * sizeof(ending));
  find_endings(spelling, word, endings);
  for (size_t end = word.size; end > 0; end -= endings[end].size) endings[end - endings[end].size].next_end = end;

  size_t count = 0;
  for (size_t start = 0; start < word.size; start = endings[start].next_end) {
    size_t end = endings[start].next_end;
    int32_t id = endings[end].id;
    if (id == GLNN_NO_TOKEN || id == spelling->unknown) {
      count = glnn_spell_unknown(spelling, glnn_span_part(word, start, end), ids, count);
    } else {
      ids[count++] = id;
    }
  }
  return count;
}
