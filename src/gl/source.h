/* What only a shader's text can tell: GL reflects neither memory qualifiers nor declarations that it optimised away.
 * The text is not preprocessed, so where macros or conditions leave doubt, the answer is the cautious one. */
#ifndef GLNN_GL_SOURCE_H
#define GLNN_GL_SOURCE_H

#include "gl/format.h"
#include "store/bytes.h"

typedef struct {
  bool found, readonly, writeonly;
  const glnn_format *format; /* NULL if unknown */
  long length;               /* of an array; 0 if unknown */
} glnn_declaration;

/* A copy without byte-order mark, leading blank space or carriage returns. NULL if out of memory. */
char *glnn_source_clean(const char *text, size_t size);

/* Looks up a uniform or a block. Anything from a `[` or `.` on in `name` is ignored. */
glnn_declaration glnn_source_find(const char *source, const char *name);

/* Whether it is version 310 and asks for no extension. */
bool glnn_source_is_plain(const char *source);

/* Appends a GLSL constant expression for the least shared memory that it declares. */
bool glnn_source_write_shared_bytes(const char *source, glnn_bytes *out, glnn_error *error);

#endif
