/* Sound files, written in memory. */
#ifndef GLNN_AUDIO_ENCODER_H
#define GLNN_AUDIO_ENCODER_H

#include "store/bytes.h"

typedef struct {
  const char *samples; /* interleaved floats */
  size_t frames;
  int channels, rate;
} glnn_sound;

/* A format is a container and an encoding, such as "wav int16". The caller frees `file`, also after a failure. */
bool glnn_encode_sound(const glnn_sound *sound, const char *format, glnn_bytes *file, glnn_error *error);

#endif
