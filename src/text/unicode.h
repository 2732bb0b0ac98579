/* UTF-8, case and normal forms. Every function takes any bytes, and reads what is not UTF-8 as U+FFFD. */
#ifndef GLNN_TEXT_UNICODE_H
#define GLNN_TEXT_UNICODE_H

#include "text/span.h"

typedef struct {
  int32_t code;
  size_t size;
  bool cut; /* the text ends inside it */
} glnn_character;

/* The character that starts at `at`, which is inside the text. */
glnn_character glnn_character_at(glnn_span text, size_t at);

/* How many bytes at the end are the start of a character that more bytes could finish. */
size_t glnn_unfinished_size(glnn_span text);

void glnn_put_repaired(glnn_sink *sink, glnn_span text);
void glnn_put_lower_case(glnn_sink *sink, glnn_span text);
void glnn_put_upper_case(glnn_sink *sink, glnn_span text);

typedef struct {
  bool compose, compatibility;
} glnn_normal_form;

/* The bytes of memory that glnn_normalize needs. */
size_t glnn_normalize_memory(glnn_span text, glnn_normal_form form);

/* The result lies in `memory`. */
glnn_span glnn_normalize(glnn_span text, glnn_normal_form form, void *memory);

#endif
