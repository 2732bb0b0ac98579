#include "text/unicode.h"

#include <stdlib.h>
#include <utf8proc.h>

enum { REPLACEMENT = 0xfffd, LONGEST_CHARACTER = 4, LONGEST_DECOMPOSITION = 32 };
enum { DOTTED_CAPITAL_I = 0x130, DOT_ABOVE = 0x307 };

/* A broken character takes all the bytes that could have begun a whole one, as Unicode recommends. utf8proc does not
 * say how many those are. */
glnn_character glnn_character_at(glnn_span text, size_t at) {
  uint8_t lead = text.data[at];
  if (lead < 0x80) return (glnn_character){lead, 1, false};
  if (lead < 0xc2 || lead > 0xf4) return (glnn_character){REPLACEMENT, 1, false};

  size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  /* The second byte's range rules out overlong forms, surrogates and codes past U+10FFFF. */
  uint8_t least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  uint8_t most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  int32_t code = lead & (0x7f >> size);
  for (size_t index = 1; index < size; index++) {
    if (at + index == text.size) return (glnn_character){REPLACEMENT, index, true};
    uint8_t byte = text.data[at + index];
    if (byte < least || byte > most) return (glnn_character){REPLACEMENT, index, false};
    code = code << 6 | (byte & 0x3f);
    least = 0x80;
    most = 0xbf;
  }
  return (glnn_character){code, size, false};
}

size_t glnn_unfinished_size(glnn_span text) {
  for (size_t size = 1; size < LONGEST_CHARACTER && size <= text.size; size++)
    if (glnn_character_at(text, text.size - size).cut) return size;
  return 0;
}

static void put_code(glnn_sink *sink, int32_t code) {
  uint8_t bytes[LONGEST_CHARACTER];
  glnn_sink_put(sink, (glnn_span){bytes, (size_t)utf8proc_encode_char(code, bytes)});
}

static void put_each(glnn_sink *sink, glnn_span text, void (*put)(glnn_sink *sink, int32_t code)) {
  for (size_t at = 0; at < text.size;) {
    glnn_character character = glnn_character_at(text, at);
    put(sink, character.code);
    at += character.size;
  }
}

static void put_lower(glnn_sink *sink, int32_t code) {
  put_code(sink, utf8proc_tolower(code));
  if (code == DOTTED_CAPITAL_I) put_code(sink, DOT_ABOVE); /* the one letter whose lower case is two characters */
}

static void put_upper(glnn_sink *sink, int32_t code) { put_code(sink, utf8proc_toupper(code)); }

void glnn_put_repaired(glnn_sink *sink, glnn_span text) { put_each(sink, text, put_code); }
void glnn_put_lower_case(glnn_sink *sink, glnn_span text) { put_each(sink, text, put_lower); }
void glnn_put_upper_case(glnn_sink *sink, glnn_span text) { put_each(sink, text, put_upper); }

/* Returns how many codes there are. Without `codes`, it only counts them. */
static size_t decompose(glnn_span text, glnn_normal_form form, int32_t *codes) {
  utf8proc_option_t options = UTF8PROC_DECOMPOSE | (form.compatibility ? UTF8PROC_COMPAT : 0);
  size_t count = 0;
  for (size_t at = 0; at < text.size;) {
    glnn_character character = glnn_character_at(text, at);
    int32_t parts[LONGEST_DECOMPOSITION];
    size_t found = (size_t)utf8proc_decompose_char(character.code, parts, LONGEST_DECOMPOSITION, options, NULL);
    if (codes != NULL) memcpy(codes + count, parts, found * sizeof *parts);
    count += found;
    at += character.size;
  }
  return count;
}

typedef struct {
  int32_t code, combining_class;
  size_t place;
} mark;

static int compare_marks(const void *first, const void *second) {
  const mark *a = first, *b = second;
  if (a->combining_class != b->combining_class) return a->combining_class - b->combining_class;
  return (a->place > b->place) - (a->place < b->place);
}

/* Sorts each run of combining marks. utf8proc's own sort takes quadratic time. */
static void order_marks(int32_t *codes, size_t count, mark *marks) {
  size_t run = 0;
  for (size_t at = 0; at <= count; at++) {
    int32_t combining_class = at < count ? utf8proc_get_property(codes[at])->combining_class : 0;
    if (combining_class != 0) {
      marks[run++] = (mark){codes[at], combining_class, at};
      continue;
    }
    if (run > 1) qsort(marks, run, sizeof *marks, compare_marks);
    for (size_t index = 0; index < run; index++) codes[at - run + index] = marks[index].code;
    run = 0;
  }
}

size_t glnn_normalize_memory(glnn_span text, glnn_normal_form form) {
  return (decompose(text, form, NULL) + 1) * (sizeof(mark) + sizeof(int32_t));
}

glnn_span glnn_normalize(glnn_span text, glnn_normal_form form, void *memory) {
  size_t count = decompose(text, form, NULL);
  int32_t *codes = (int32_t *)((mark *)memory + count);
  decompose(text, form, codes);
  order_marks(codes, count, memory);
  utf8proc_option_t options = form.compose ? UTF8PROC_COMPOSE | UTF8PROC_STABLE : 0;
  return (glnn_span){(const uint8_t *)codes, (size_t)utf8proc_reencode(codes, (utf8proc_ssize_t)count, options)};
}
