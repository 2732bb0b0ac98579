#include "text/trie.h"

#include <stdlib.h>

static size_t common_prefix(glnn_span a, glnn_span b) {
  size_t size = 0;
  while (size < a.size && size < b.size && a.data[size] == b.data[size]) size++;
  return size;
}

static int compare_entries(const void *first, const void *second) {
  const glnn_trie_entry *a = first, *b = second;
  size_t common = common_prefix(a->text, b->text);
  if (common < a->text.size && common < b->text.size) return a->text.data[common] - b->text.data[common];
  if (a->text.size != b->text.size) return a->text.size < b->text.size ? -1 : 1;
  return a->id - b->id;
}

size_t glnn_trie_prepare(glnn_trie_entry *entries, size_t count) {
  qsort(entries, count, sizeof *entries, compare_entries);
  size_t nodes = 1;
  for (size_t index = 0; index < count; index++) {
    glnn_span text = entries[index].text;
    nodes += text.size - (index > 0 ? common_prefix(entries[index - 1].text, text) : 0);
  }
  return nodes;
}

/* Fills in a node from the entries that share its `depth` bytes. Returns how many nodes are then in use. */
static uint32_t build_node(glnn_trie_node *trie, glnn_trie_node *node, uint32_t used, const glnn_trie_entry *first,
                           const glnn_trie_entry *end, size_t depth) {
  for (; first < end && first->text.size == depth; first++) node->id = first->id;
  node->first_child = used;
  for (const glnn_trie_entry *entry = first; entry < end; entry++) {
    uint8_t byte = entry->text.data[depth];
    if (entry == first || byte != trie[used - 1].byte) trie[used++] = (glnn_trie_node){GLNN_NO_TOKEN, 0, 0, byte};
  }
  node->child_count = (uint16_t)(used - node->first_child);

  for (glnn_trie_node *child = trie + node->first_child; first < end; child++) {
    const glnn_trie_entry *next = first;
    while (next < end && next->text.data[depth] == child->byte) next++;
    used = build_node(trie, child, used, first, next, depth + 1);
    first = next;
  }
  return used;
}

void glnn_trie_build(glnn_trie_node *trie, const glnn_trie_entry *entries, size_t count) {
  trie[0] = (glnn_trie_node){.id = GLNN_NO_TOKEN};
  build_node(trie, trie, 1, entries, entries + count, 0);
}

const glnn_trie_node *glnn_trie_step(const glnn_trie_node *trie, const glnn_trie_node *from, uint8_t byte) {
  if (from == NULL) return NULL;
  size_t low = from->first_child, high = low + from->child_count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (trie[middle].byte == byte) return &trie[middle];
    if (trie[middle].byte < byte) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return NULL;
}

const glnn_trie_node *glnn_trie_walk(const glnn_trie_node *trie, const glnn_trie_node *from, glnn_span text) {
  for (size_t at = 0; at < text.size && from != NULL; at++) from = glnn_trie_step(trie, from, text.data[at]);
  return from;
}
