#include "formats/json.h"

#include <math.h>

#include "formats/formats.h"
#include "formats/output.h"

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

static void put_value(glnn_reader *reader, const char *key, json_t *value, int depth);

static void put_container(glnn_reader *reader, const char *key, json_t *container, int depth) {
  if (depth > GLNN_LIMIT_NESTING) glnn_unsupported(reader, "it nests past the limit of %d levels", GLNN_LIMIT_NESTING);
  glnn_begin(reader, key);
  for (size_t i = 0; i < json_array_size(container); i++)
    put_value(reader, GLNN_NEXT, json_array_get(container, i), depth);
  for (void *member = json_object_iter(container); member != NULL; member = json_object_iter_next(container, member)) {
    json_t *value = json_object_iter_value(member);
    if (!json_is_null(value)) put_value(reader, json_object_iter_key(member), value, depth);
  }
  glnn_end(reader);
}

static void put_number(glnn_reader *reader, const char *key, double number) {
  if (number == trunc(number) && fabs(number) <= 0x1p53) {
    glnn_put_integer(reader, key, (int64_t)number);
  } else {
    glnn_put_number(reader, key, number);
  }
}

static void put_value(glnn_reader *reader, const char *key, json_t *value, int depth) {
  switch (json_typeof(value)) {
  case JSON_OBJECT:
  case JSON_ARRAY: put_container(reader, key, value, depth + 1); break;
  case JSON_STRING: glnn_put_bytes(reader, key, glnn_json_bytes(value)); break;
  case JSON_REAL: put_number(reader, key, json_real_value(value)); break;
  default: glnn_put_boolean(reader, key, json_is_true(value));
  }
}

void glnn_read_json(glnn_reader *reader) {
  /* Integers are read as reals, because tokenizer files write "no limit" as one of thirty digits. */
  size_t flags = JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL;
  put_value(reader, GLNN_NEXT, glnn_json_parse(reader, glnn_without_byte_order_mark(reader->file), flags), 0);
}
