/* A sound file's samples, a block at a time. Files that were joined end to end are read in turn, at the rate and with
 * the channels of the first. */
#ifndef GLNN_AUDIO_DECODER_H
#define GLNN_AUDIO_DECODER_H

#include <libavcodec/avcodec.h>
#include <libswresample/swresample.h>

#include "audio/demuxer.h"
#include "store/bytes.h"

typedef struct {
  enum AVSampleFormat type;
  int channels, rate;
} glnn_sample_form;

/* It begins as zeros with a source, and must not move. */
typedef struct {
  glnn_sound_source source;
  int64_t next_part;
  glnn_demuxer demuxer;
  AVCodecContext *codec; /* NULL between parts */
  int64_t frames_left;   /* in this part, if that is known */
  AVPacket *packet;
  AVFrame *frame;
  SwrContext *converter;
  glnn_sample_form form; /* that the converter takes */
  int channels, rate;    /* 0 until the first read */
  glnn_bytes samples;    /* interleaved floats, from the latest read */
} glnn_decoder;

/* Decodes at least `size` bytes of samples, or all the rest. A failure resets the decoder. */
bool glnn_decoder_read(glnn_decoder *self, size_t size, glnn_error *error);

/* Frees all but the source. The next read is from the start again. */
void glnn_decoder_reset(glnn_decoder *self);

#endif
