#include "formats/json.h"

static void release(void *owner) { json_decref(*(json_t **)owner); }

static json_t **new_owner(glnn_reader *reader) { return glnn_scratch_guarded(reader, sizeof(json_t *), release); }

/* jansson's allocator is the whole process's, so what it will take is estimated from the punctuation. */
static uint64_t parsed_size(glnn_bytes text) {
  enum { OBJECT_COST = 256, LIST_COST = 128, ITEM_COST = 96 };
  uint64_t size = text.size;
  for (size_t i = 0; i < text.size; i++)
    size += text.data[i] == '{' ? OBJECT_COST : text.data[i] == '[' ? LIST_COST : text.data[i] == ',' ? ITEM_COST : 0;
  return size;
}

json_t *glnn_json_parse(glnn_reader *reader, glnn_bytes text, size_t flags) {
  if (text.size > GLNN_LIMIT_JSON_BYTES)
    glnn_unsupported(reader, "it is past the limit of %d bytes of JSON", GLNN_LIMIT_JSON_BYTES);
  reader->budget += (uint64_t)text.size * GLNN_LIMIT_MEMORY_PER_JSON_BYTE;
  glnn_spend(reader, parsed_size(text));
  json_t **owner = new_owner(reader);
  json_error_t error;
  *owner = json_loadb((const char *)text.data, text.size, flags | JSON_ALLOW_NUL, &error);
  if (*owner == NULL) glnn_damaged(reader, "%s (line %d, column %d)", error.text, error.line, error.column);
  return *owner;
}

glnn_bytes glnn_json_bytes(const json_t *string) {
  return (glnn_bytes){(const uint8_t *)json_string_value(string), json_string_length(string)};
}
