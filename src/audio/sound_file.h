/* Sound files in memory, through libsndfile. */
#ifndef GLNN_AUDIO_SOUND_FILE_H
#define GLNN_AUDIO_SOUND_FILE_H

#include <stddef.h>

#include "error.h"

/* Bytes that grow as they are written. Their owner frees `data`, also after a failure. */
typedef struct {
  char *data;
  size_t size, capacity;
} glnn_sound_bytes;

typedef struct {
  int channels, rate;
} glnn_sound_layout;

/* Appends a file's interleaved float samples to `samples`. */
bool glnn_decode_sound(const char *file, size_t size, glnn_sound_layout *layout, glnn_sound_bytes *samples,
                       glnn_error *error);

/* Writes `size` bytes of interleaved float samples to `file`. A format is a container and an encoding: "wav int16". */
bool glnn_encode_sound(const char *samples, size_t size, glnn_sound_layout layout, const char *format,
                       glnn_sound_bytes *file, glnn_error *error);

#endif
