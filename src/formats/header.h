/* The header of a checkpoint. A reader is given only the start of such a file, and says where each tensor lies. */
#ifndef GLNN_FORMATS_HEADER_H
#define GLNN_FORMATS_HEADER_H

#include "formats/tensor.h"

/* The bindings implement these two, as they do output.h. The second ends the pass with no results. */
uint64_t glnn_whole_size(const glnn_reader *reader);
_Noreturn void glnn_ask_for_more(glnn_reader *reader);

/* A part of the header. If it lies past the bytes given, but inside the file, the pass ends to ask for more. */
glnn_bytes glnn_header_slice(glnn_reader *reader, uint64_t offset, uint64_t size);

/* Puts shape, type, offset and size. `type` is the file's own name for it. */
void glnn_put_stored(glnn_reader *reader, const glnn_layout *layout, const char *type, uint64_t offset, uint64_t size);

#endif
