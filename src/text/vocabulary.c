/* What the ways of spelling share, and WordPiece, which needs little more. */
#include "text/vocabulary.h"

#include <stdio.h>

#include "text/unicode.h"

int32_t glnn_token_at(const glnn_spelling *spelling, const glnn_trie_node *node) {
  if (node == NULL || node->id == GLNN_NO_TOKEN) return GLNN_NO_TOKEN;
  return spelling->literal && spelling->vocabulary->reserved[node->id] ? GLNN_NO_TOKEN : node->id;
}

glnn_match glnn_longest_token(const glnn_spelling *spelling, const glnn_trie_node *from, glnn_span text) {
  glnn_match longest = {GLNN_NO_TOKEN, 0};
  for (size_t at = 0; at < text.size && from != NULL; at++) {
    from = glnn_trie_step(spelling->vocabulary->trie, from, text.data[at]);
    int32_t id = glnn_token_at(spelling, from);
    if (id != GLNN_NO_TOKEN) longest = (glnn_match){id, at + 1};
  }
  return longest;
}

static bool spell_bytes(const glnn_trie_node *trie, glnn_span text, int32_t *ids) {
  for (size_t at = 0; at < text.size; at++) {
    char name[sizeof "<0x00>"];
    snprintf(name, sizeof name, "<0x%02X>", text.data[at]);
    const glnn_trie_node *node = glnn_trie_walk(trie, trie, (glnn_span){(const uint8_t *)name, strlen(name)});
    if (node == NULL || node->id == GLNN_NO_TOKEN) return false;
    ids[at] = node->id;
  }
  return true;
}

size_t glnn_spell_unknown(const glnn_spelling *spelling, glnn_span text, int32_t *ids, size_t count) {
  if (spelling->byte_fallback && spell_bytes(spelling->vocabulary->trie, text, ids + count)) return count + text.size;
  bool fused = spelling->fuse_unknown && count > 0 && ids[count - 1] == spelling->unknown;
  if (spelling->unknown != GLNN_NO_TOKEN && !fused) ids[count++] = spelling->unknown;
  return count;
}

static size_t count_characters(glnn_span text) {
  size_t count = 0;
  for (size_t at = 0; at < text.size; at += glnn_character_at(text, at).size) count++;
  return count;
}

/* Takes the longest token each time. If any part of the word has none, all of it is unknown. */
size_t glnn_spell_wordpiece(const glnn_spelling *spelling, glnn_span word, void *memory, int32_t *ids) {
  (void)memory;
  if (count_characters(word) > spelling->most_characters) return glnn_spell_unknown(spelling, word, ids, 0);
  const glnn_trie_node *trie = spelling->vocabulary->trie;
  const glnn_trie_node *continuing = glnn_trie_walk(trie, trie, spelling->prefix);
  size_t count = 0;
  for (size_t at = 0; at < word.size;) {
    glnn_match match = glnn_longest_token(spelling, at == 0 ? trie : continuing, glnn_span_part(word, at, word.size));
    if (match.id == GLNN_NO_TOKEN) return glnn_spell_unknown(spelling, word, ids, 0);
    ids[count++] = match.id;
    at += match.size;
  }
  return count;
}
