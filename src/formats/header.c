#include "formats/header.h"

glnn_bytes glnn_header_slice(glnn_reader *reader, uint64_t offset, uint64_t size) {
  uint64_t whole_size = glnn_whole_size(reader);
  bool in_file = offset <= whole_size && size <= whole_size - offset;
  if (in_file && offset + size > GLNN_LIMIT_JSON_BYTES)
    glnn_unsupported(reader, "its header is past the limit of %d bytes", GLNN_LIMIT_JSON_BYTES);
  if (in_file && !glnn_within(reader->file, offset, size)) glnn_ask_for_more(reader);
  return glnn_slice(reader, reader->file, offset, size);
}

void glnn_put_stored(glnn_reader *reader, const glnn_layout *layout, const char *type, uint64_t offset, uint64_t size) {
  glnn_put_integers(reader, "shape", layout->shape, layout->rank);
  glnn_put_text(reader, "type", type);
  glnn_put_integer(reader, "offset", (int64_t)offset);
  glnn_put_integer(reader, "size", (int64_t)size);
}
