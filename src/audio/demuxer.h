/* The packets of the sound in one part of a file: all of them, or an error. */
#ifndef GLNN_AUDIO_DEMUXER_H
#define GLNN_AUDIO_DEMUXER_H

#include <libavformat/avformat.h>

#include "audio/parts.h"

typedef struct {
  const glnn_sound_source *source;
  glnn_sound_part part; /* its `next` is final once there are no more packets */
  int64_t position;     /* of FFmpeg's reading, from the part's start */
  bool has_read_failed;
  AVIOContext *io;
  AVFormatContext *format;
  AVStream *stream;
  int64_t packets_end;              /* the offset after the latest packet, or 0 */
  int64_t duration, longest_packet; /* in the stream's time base */
} glnn_demuxer;

/* The demuxer must not move. Close it after a failure too. */
bool glnn_demuxer_open(glnn_demuxer *self, const glnn_sound_source *source, int64_t start, glnn_error *error);

/* Leaves the packet empty at the part's end. */
bool glnn_demuxer_read(glnn_demuxer *self, AVPacket *packet, glnn_error *error);

void glnn_demuxer_close(glnn_demuxer *self);

#endif
