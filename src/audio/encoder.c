#include "audio/encoder.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libswresample/swresample.h>
#include <string.h>

#include "audio/log.h"

typedef struct {
  const char *name, *container, *codec;
  enum AVSampleFormat type; /* of the samples that the codec takes */
} sound_format;

static const sound_format formats[] = {
    {"wav int16", "wav", "pcm_s16le", AV_SAMPLE_FMT_S16},   {"wav int24", "wav", "pcm_s24le", AV_SAMPLE_FMT_S32},
    {"wav float32", "wav", "pcm_f32le", AV_SAMPLE_FMT_FLT}, {"flac int16", "flac", "flac", AV_SAMPLE_FMT_S16},
    {"flac int24", "flac", "flac", AV_SAMPLE_FMT_S32},      {"ogg vorbis", "ogg", "libvorbis", AV_SAMPLE_FMT_FLTP},
};

enum { BUFFER_SIZE = 1 << 15, USUAL_FRAMES = 4096, VORBIS_QUALITY = 4 };

typedef struct {
  glnn_bytes *file;
  size_t position;
  bool is_empty;
  AVFormatContext *container;
  AVCodecContext *codec;
  SwrContext *converter;
  AVFrame *frame;
  AVPacket *packet;
} encoder;

#if LIBAVFORMAT_VERSION_MAJOR >= 61
typedef const uint8_t written_byte;
#else
typedef uint8_t written_byte;
#endif

/* A container goes back to fill in its header, but never leaves a gap. */
static int write_bytes(void *opaque, written_byte *data, int size) {
  encoder *self = opaque;
  glnn_error error;
  if (!glnn_bytes_reserve(self->file, size, &error)) return AVERROR(ENOMEM);
  memcpy(self->file->data + self->position, data, size);
  self->position += size;
  self->file->size = FFMAX(self->file->size, self->position);
  return size;
}

static int64_t seek(void *opaque, int64_t offset, int whence) {
  encoder *self = opaque;
  if (whence != SEEK_SET || offset < 0 || (uint64_t)offset > self->file->size) return AVERROR(EINVAL);
  self->position = offset;
  return offset;
}

/* Each of these gives FFmpeg's code. */

static int open_codec(encoder *self, const glnn_sound *sound, const sound_format *format) {
  const AVCodec *kind = avcodec_find_encoder_by_name(format->codec);
  if (kind == NULL) return AVERROR_ENCODER_NOT_FOUND;
  AVCodecContext *codec = avcodec_alloc_context3(kind);
  self->codec = codec;
  if (codec == NULL) return AVERROR(ENOMEM);
  codec->sample_fmt = format->type;
  codec->sample_rate = sound->rate;
  codec->time_base = (AVRational){1, sound->rate};
  codec->ch_layout = (AVChannelLayout){.order = AV_CHANNEL_ORDER_UNSPEC, .nb_channels = sound->channels};
  codec->flags = AV_CODEC_FLAG_BITEXACT | AV_CODEC_FLAG_GLOBAL_HEADER | AV_CODEC_FLAG_QSCALE;
  codec->global_quality = VORBIS_QUALITY * FF_QP2LAMBDA;
  int code = avcodec_open2(codec, kind, NULL);
  if (code < 0) return code;
  code = swr_alloc_set_opts2(&self->converter, &codec->ch_layout, format->type, sound->rate, &codec->ch_layout,
                             AV_SAMPLE_FMT_FLT, sound->rate, 0, NULL);
  return code < 0 ? code : swr_init(self->converter);
}

static int open_container(encoder *self, const sound_format *format) {
  int code = avformat_alloc_output_context2(&self->container, NULL, format->container, NULL);
  if (code < 0) return code;
  self->container->flags |= AVFMT_FLAG_BITEXACT;
  uint8_t *buffer = av_malloc(BUFFER_SIZE);
  if (buffer != NULL) self->container->pb = avio_alloc_context(buffer, BUFFER_SIZE, 1, self, NULL, write_bytes, seek);
  if (self->container->pb == NULL) av_free(buffer);
  AVStream *stream = avformat_new_stream(self->container, NULL);
  if (self->container->pb == NULL || stream == NULL) return AVERROR(ENOMEM);
  stream->time_base = self->codec->time_base;
  code = avcodec_parameters_from_context(stream->codecpar, self->codec);
  return code < 0 ? code : avformat_write_header(self->container, NULL);
}

/* NULL ends the sound. */
static int write_frame(encoder *self, const AVFrame *frame) {
  int code = avcodec_send_frame(self->codec, frame);
  while (code >= 0 && (code = avcodec_receive_packet(self->codec, self->packet)) >= 0) {
    if (self->is_empty) { /* it must end at 0, and a duration of 0 would be replaced by a guess */
      self->packet->pts = -1;
      self->packet->dts = -1;
      self->packet->duration = 1;
    }
    av_packet_rescale_ts(self->packet, self->codec->time_base, self->container->streams[0]->time_base);
    code = av_write_frame(self->container, self->packet);
  }
  return code == AVERROR(EAGAIN) || code == AVERROR_EOF ? 0 : code;
}

static int write_samples(encoder *self, const glnn_sound *sound, size_t first, int count) {
  AVFrame *frame = self->frame;
  av_frame_unref(frame);
  frame->format = self->codec->sample_fmt;
  frame->ch_layout = self->codec->ch_layout;
  frame->nb_samples = FFMAX(count, 1);
  frame->pts = (int64_t)first;
  const uint8_t *samples = (const uint8_t *)sound->samples + first * sound->channels * sizeof(float);
  int code = av_frame_get_buffer(frame, 0);
  frame->nb_samples = count;
  if (code >= 0) code = swr_convert(self->converter, frame->extended_data, count, &samples, count);
  return code < 0 ? code : write_frame(self, frame);
}

static int write_file(encoder *self, const glnn_sound *sound, const sound_format *format) {
  if (self->frame == NULL || self->packet == NULL) return AVERROR(ENOMEM);
  int code = open_codec(self, sound, format);
  if (code >= 0) code = open_container(self, format);
  if (code < 0) return code;
  size_t step = self->codec->frame_size > 0 ? self->codec->frame_size : USUAL_FRAMES;
  for (size_t first = 0; code >= 0 && first < sound->frames; first += step) {
    code = write_samples(self, sound, first, (int)FFMIN(step, sound->frames - first));
  }
  /* Without a frame, Vorbis would not mark its end. */
  if (self->is_empty && self->codec->codec_id == AV_CODEC_ID_VORBIS) code = write_samples(self, sound, 0, 0);
  if (code >= 0) code = write_frame(self, NULL);
  return code < 0 ? code : av_write_trailer(self->container);
}

static void close_encoder(encoder *self) {
  if (self->container != NULL && self->container->pb != NULL) {
    av_freep(&self->container->pb->buffer);
    avio_context_free(&self->container->pb);
  }
  avformat_free_context(self->container);
  avcodec_free_context(&self->codec);
  swr_free(&self->converter);
  av_frame_free(&self->frame);
  av_packet_free(&self->packet);
}

static const sound_format *find_format(const char *name) {
  for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
    if (strcmp(formats[i].name, name) == 0) return &formats[i];
  }
  return NULL;
}

bool glnn_encode_sound(const glnn_sound *sound, const char *format, glnn_bytes *file, glnn_error *error) {
  const sound_format *found = find_format(format);
  if (found == NULL) return glnn_fail(error, "unsupported sound format: %s", format);
  encoder self = {.file = file, .is_empty = sound->frames == 0, .frame = av_frame_alloc(), .packet = av_packet_alloc()};
  glnn_log_capture();
  int code = write_file(&self, sound, found);
  close_encoder(&self);
  glnn_log_release();
  return code >= 0 || glnn_fail(error, "cannot write %d channels at %d Hz as %s: %s", sound->channels, sound->rate,
                                format, glnn_explain(code));
}
