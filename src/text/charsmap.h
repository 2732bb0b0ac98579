/* SentencePiece's precompiled normaliser: a table from runs of characters to their replacements. */
#ifndef GLNN_TEXT_CHARSMAP_H
#define GLNN_TEXT_CHARSMAP_H

#include "text/span.h"

typedef struct {
  glnn_span units;        /* a double-array trie, as the darts-clone library lays it out */
  glnn_span replacements; /* each ends with a zero byte */
} glnn_charsmap;

/* Fails if the bytes are too few for what their header says. Other damage only makes look-ups miss. */
bool glnn_charsmap_open(glnn_charsmap *map, glnn_span bytes);

void glnn_put_mapped(glnn_sink *sink, const glnn_charsmap *map, glnn_span text);

#endif
