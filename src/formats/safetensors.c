/* safetensors files: the size of a JSON header, the header, then the tensors' bytes. */
#include <string.h>

#include "formats/formats.h"
#include "formats/header.h"
#include "formats/json.h"

static const char metadata_key[] = "__metadata__";

static const char *dtype_of(glnn_reader *reader, const char *type) {
  static const char *const names[][2] = {
      {"F16", "float16"},        {"BF16", "bfloat16"}, {"F32", "float32"},
      {"F64", "float64"},        {"I8", "int8"},       {"I16", "int16"},
      {"I32", "int32"},          {"I64", "int64"},     {"U8", "uint8"},
      {"U16", "uint16"},         {"U32", "uint32"},    {"U64", "uint64"},
      {"BOOL", "bool"},          {"C64", "complex64"}, {"F8_E4M3", "float8e4m3fn"},
      {"F8_E5M2", "float8e5m2"},
  };
  for (size_t i = 0; i < GLNN_COUNT(names); i++)
    if (strcmp(type, names[i][0]) == 0) return names[i][1];
  return glnn_format(reader, "safetensors type %.40s", type);
}

/* Returns how many bytes the tensor takes. The file's data begins at `data`. */
static uint64_t put_tensor(glnn_reader *reader, const char *name, json_t *entry, uint64_t data) {
  const char *type = NULL;
  json_t *shape = NULL;
  json_int_t start = 0, end = 0;
  if (json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &type, "shape", &shape, "data_offsets", &start, &end) != 0 ||
      !json_is_array(shape))
    glnn_damaged(reader, "tensor '%.200s' lacks a dtype, a shape or its offsets", name);

  glnn_layout layout = glnn_layout_start(name, dtype_of(reader, type));
  if (strncmp(type, "F8_", strlen("F8_")) == 0) layout.width = 1;
  for (size_t axis = 0; axis < json_array_size(shape); axis++) {
    json_t *size = json_array_get(shape, axis);
    if (!json_is_integer(size)) glnn_damaged(reader, "tensor '%.200s' has a dimension that is not whole", name);
    glnn_layout_extend(reader, &layout, json_integer_value(size));
  }
  if (start < 0 || end < start || (uint64_t)end > glnn_whole_size(reader) - data)
    glnn_damaged(reader, "tensor '%.200s' refers to bytes that are not there; the file may be truncated", name);
  uint64_t size = (uint64_t)(end - start);
  glnn_layout_check(reader, &layout, size);
  glnn_begin(reader, name);
  glnn_put_stored(reader, &layout, type, data + (uint64_t)start, size);
  glnn_put_text(reader, "dtype", layout.dtype);
  if (reader->file.size == glnn_whole_size(reader)) glnn_put_file(reader, "bytes");
  glnn_end(reader);
  return size;
}

static void put_tensors(glnn_reader *reader, json_t *header, uint64_t data) {
  uint64_t used = 0;
  glnn_begin(reader, GLNN_NEXT);
  for (void *member = json_object_iter(header); member != NULL; member = json_object_iter_next(header, member)) {
    const char *name = json_object_iter_key(member);
    if (strcmp(name, metadata_key) != 0) used += put_tensor(reader, name, json_object_iter_value(member), data);
  }
  glnn_end(reader);
  if (used != glnn_whole_size(reader) - data)
    glnn_damaged(reader, "its tensors overlap, or leave some of its bytes unused");
}

static void put_metadata(glnn_reader *reader, json_t *metadata) {
  glnn_begin(reader, GLNN_NEXT);
  for (void *member = json_object_iter(metadata); member != NULL; member = json_object_iter_next(metadata, member)) {
    json_t *value = json_object_iter_value(member);
    if (!json_is_string(value)) glnn_damaged(reader, "its metadata is not all text");
    glnn_put_bytes(reader, json_object_iter_key(member), glnn_json_bytes(value));
  }
  glnn_end(reader);
}

void glnn_read_safetensors(glnn_reader *reader) {
  glnn_bytes file = reader->file;
  const char *kind = glnn_identify(file);
  if (strcmp(kind, "zip") == 0)
    glnn_unsupported(reader, "it is a zip archive, such as a PyTorch checkpoint; save it with the safetensors package");
  if (strcmp(kind, "safetensors") != 0) glnn_damaged(reader, "it has no header (its kind is: %s)", kind);
  glnn_bytes text = glnn_header_slice(reader, sizeof(uint64_t), glnn_unsigned_at(reader, file, 0, sizeof(uint64_t)));
  json_t *header = glnn_json_parse(reader, text, JSON_REJECT_DUPLICATES);
  put_tensors(reader, header, sizeof(uint64_t) + text.size);
  put_metadata(reader, json_object_get(header, metadata_key));
}
