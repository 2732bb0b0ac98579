#include "text/charsmap.h"

#include <utf8proc.h>

#include "text/unicode.h"

/* Hugging Face's library, whose ids we match, looks a grapheme up whole only if it is this short. */
enum { LONGEST_WHOLE_GRAPHEME = 5, LONGEST_REPLACEMENT = 256 };

static const uint32_t value_flag = 0x80000000, leaf_flag = 0x100, wide_offset_flag = 0x200;

bool glnn_charsmap_open(glnn_charsmap *map, glnn_span bytes) {
  uint32_t size = 0;
  if (bytes.size < sizeof size) return false;
  memcpy(&size, bytes.data, sizeof size);
  if (size > bytes.size - sizeof size) return false;
  map->units = glnn_span_part(bytes, sizeof size, sizeof size + size);
  map->replacements = glnn_span_part(bytes, sizeof size + size, bytes.size);
  return true;
}

static uint32_t unit_at(const glnn_charsmap *map, uint32_t index) {
  uint32_t unit = 0;
  if (index < map->units.size / sizeof unit) memcpy(&unit, map->units.data + index * sizeof unit, sizeof unit);
  return unit;
}

static uint32_t offset_of(uint32_t unit) { return unit >> 10 << (unit & wide_offset_flag ? 8 : 0); }

/* Puts the replacement of the shortest key that `text` starts with, if there is one. */
static bool put_replacement(glnn_sink *sink, const glnn_charsmap *map, glnn_span text) {
  uint32_t index = offset_of(unit_at(map, 0));
  for (size_t at = 0; at < text.size && text.data[at] != 0; at++) {
    index ^= text.data[at];
    uint32_t unit = unit_at(map, index);
    if ((unit & (value_flag | 0xff)) != text.data[at]) return false;
    index ^= offset_of(unit);
    if (!(unit & leaf_flag)) continue;

    size_t start = unit_at(map, index) & ~value_flag;
    if (start > map->replacements.size) return false;
    size_t end = start;
    while (end < map->replacements.size && end - start < LONGEST_REPLACEMENT && map->replacements.data[end] != 0) end++;
    glnn_put_repaired(sink, glnn_span_part(map->replacements, start, end));
    return true;
  }
  return false;
}

static void put_grapheme(glnn_sink *sink, const glnn_charsmap *map, glnn_span grapheme) {
  if (grapheme.size <= LONGEST_WHOLE_GRAPHEME && put_replacement(sink, map, grapheme)) return;
  for (size_t at = 0; at < grapheme.size;) {
    glnn_span character = glnn_span_part(grapheme, at, at + glnn_character_at(grapheme, at).size);
    if (!put_replacement(sink, map, character)) glnn_sink_put(sink, character);
    at += character.size;
  }
}

void glnn_put_mapped(glnn_sink *sink, const glnn_charsmap *map, glnn_span text) {
  size_t start = 0;
  int32_t previous = 0, state = 0;
  for (size_t at = 0; at < text.size;) {
    glnn_character character = glnn_character_at(text, at);
    if (at > 0 && utf8proc_grapheme_break_stateful(previous, character.code, &state)) {
      put_grapheme(sink, map, glnn_span_part(text, start, at));
      start = at;
    }
    previous = character.code;
    at += character.size;
  }
  put_grapheme(sink, map, glnn_span_part(text, start, text.size));
}
