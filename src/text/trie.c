#include "text/trie.h"

enum { KEY_COUNT = 257, FEW_ENTRIES = 24 };

/* 0 for a text that ends at this depth, and else 1 more than its byte there. */
static size_t key_of(glnn_trie_entry entry, size_t depth) {
  return depth < entry.text.size ? entry.text.data[depth] + 1u : 0;
}

static void insertion_sort(glnn_trie_entry *entries, size_t count, size_t depth) {
  for (size_t index = 1; index < count; index++) {
    glnn_trie_entry entry = entries[index];
    size_t at = index;
    for (; at > 0 && key_of(entries[at - 1], depth) > key_of(entry, depth); at--) entries[at] = entries[at - 1];
    entries[at] = entry;
  }
}

static void counting_sort(glnn_trie_entry *entries, size_t count, size_t depth, glnn_trie_entry *spare) {
  size_t starts[KEY_COUNT + 1] = {0};
  for (size_t index = 0; index < count; index++) starts[key_of(entries[index], depth) + 1]++;
  for (size_t key = 1; key < KEY_COUNT; key++) starts[key] += starts[key - 1];
  for (size_t index = 0; index < count; index++) spare[starts[key_of(entries[index], depth)]++] = entries[index];
  memcpy(entries, spare, count * sizeof *entries);
}

/* Sorts a node's entries by their next byte, and makes a child of each run. */
static void fill_node(glnn_trie_builder *builder, glnn_trie_task task) {
  glnn_trie_entry *entries = builder->entries;
  if (task.end - task.first <= FEW_ENTRIES) {
    insertion_sort(entries + task.first, task.end - task.first, task.depth);
  } else {
    counting_sort(entries + task.first, task.end - task.first, task.depth, builder->spare);
  }

  glnn_trie_node *node = &builder->trie[task.node];
  node->first_child = builder->used;
  for (uint32_t first = task.first, end = first; first < task.end; first = end) {
    size_t key = key_of(entries[first], task.depth);
    while (end < task.end && key_of(entries[end], task.depth) == key) end++;
    if (key == 0) {
      node->id = entries[end - 1].id;
      continue;
    }
    builder->tasks[builder->waiting++] = (glnn_trie_task){builder->used, first, end, task.depth + 1};
    builder->trie[builder->used++] = (glnn_trie_node){.id = GLNN_NO_TOKEN, .byte = (uint8_t)(key - 1)};
    node->child_count++;
  }
}

void glnn_trie_start(glnn_trie_builder *builder) {
  builder->trie[0] = (glnn_trie_node){.id = GLNN_NO_TOKEN};
  builder->tasks[0] = (glnn_trie_task){.end = builder->count};
  builder->used = builder->waiting = 1;
}

bool glnn_trie_build(glnn_trie_builder *builder, size_t work) {
  for (size_t done = 0; done < work && builder->waiting > 0;) {
    glnn_trie_task task = builder->tasks[--builder->waiting];
    fill_node(builder, task);
    done += task.end - task.first;
  }
  return builder->waiting == 0;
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
