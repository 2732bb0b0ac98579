/* The bytes of a sound file, on disk or in memory. They are all that FFmpeg can read. */
#ifndef GLNN_AUDIO_SOURCE_H
#define GLNN_AUDIO_SOURCE_H

#include <stdint.h>

#include "error.h"

typedef struct {
  const char *memory; /* NULL for a file */
  int descriptor;
  int64_t start; /* in the file, which may be an archive */
  int64_t size;
} glnn_sound_source;

bool glnn_source_open(glnn_sound_source *source, const char *path, glnn_error *error);
void glnn_source_close(glnn_sound_source *source);

/* False unless all `size` bytes were there. */
bool glnn_source_read(const glnn_sound_source *source, int64_t offset, void *into, int size);

/* Whether a text of at most 16 characters is at that offset. */
bool glnn_source_has(const glnn_sound_source *source, int64_t offset, const char *text);

/* Fills `error` and returns false. */
bool glnn_fail_damaged(glnn_error *error, const char *reason);

#endif
