/* Where each of several joined files ends. FFmpeg plays what it can: it stops without a word at the end of a first WAV
 * or MP4, and at a cut in a WAV or an Ogg. So the outermost framing of those is checked here, before it reads them. */
#ifndef GLNN_AUDIO_PARTS_H
#define GLNN_AUDIO_PARTS_H

#include "audio/source.h"

/* What was once a file of its own. */
typedef struct {
  int64_t start, end;
  int64_t next;     /* where the next part starts, or the source's size */
  bool is_streamed; /* a WAV whose header does not give its true length */
  int64_t granule;  /* the last position in an Ogg of one stream, or else -1 */
} glnn_sound_part;

/* Fails if the part is truncated or damaged. One of another format takes all the rest of the source. */
bool glnn_find_part(const glnn_sound_source *source, int64_t start, glnn_sound_part *part, glnn_error *error);

/* The offset after any ID3, APE and Lyrics3 tags that are at this one. */
int64_t glnn_skip_tags(const glnn_sound_source *source, int64_t offset);

#endif
