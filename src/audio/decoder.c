#include "audio/decoder.h"

#include <libavutil/intreadwrite.h>
#include <libavutil/opt.h>

#include "audio/log.h"

static bool succeeds(int code, glnn_error *error) { return code >= 0 || glnn_fail_damaged(error, glnn_explain(code)); }

/* FFmpeg puts the end of a short Vorbis stream up to a block early or late, but its last page gives the exact length.
 */
static bool has_exact_length(const glnn_decoder *self) {
  return self->codec->codec_id == AV_CODEC_ID_VORBIS && self->demuxer.part.granule >= 0;
}

static void cancel_end_trimming(AVPacket *packet) {
  size_t size = 0;
  uint8_t *trimming = av_packet_get_side_data(packet, AV_PKT_DATA_SKIP_SAMPLES, &size);
  if (trimming != NULL && size >= 8) AV_WL32(trimming + 4, 0);
}

static bool open_part(glnn_decoder *self, glnn_error *error) {
  if (!glnn_demuxer_open(&self->demuxer, &self->source, self->next_part, error)) return false;
  const AVStream *stream = self->demuxer.stream;
  enum AVCodecID id = stream->codecpar->codec_id;
  const AVCodec *codec = avcodec_find_decoder(id);
  if (codec == NULL) return glnn_fail(error, "unsupported sound: this FFmpeg cannot decode %s", avcodec_get_name(id));
  self->codec = avcodec_alloc_context3(codec);
  if (self->codec == NULL) return glnn_fail(error, "out of memory");
  self->frames_left = has_exact_length(self) ? self->demuxer.part.granule : INT64_MAX;
  self->codec->pkt_timebase = stream->time_base;
  /* By default a decoder conceals damage. MP3's checks would refuse what common encoders write. */
  if (id != AV_CODEC_ID_MP3) self->codec->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
  return succeeds(avcodec_parameters_to_context(self->codec, stream->codecpar), error) &&
         succeeds(avcodec_open2(self->codec, codec, NULL), error);
}

static void close_part(glnn_decoder *self) {
  avcodec_free_context(&self->codec);
  glnn_demuxer_close(&self->demuxer);
}

/* Adds frames to the samples, or with none what the converter still holds. */
static bool convert(glnn_decoder *self, uint8_t **planes, int frames, glnn_error *error) {
  int room = swr_get_out_samples(self->converter, frames);
  size_t frame_size = sizeof(float) * self->channels;
  if (!succeeds(room, error) || !glnn_bytes_reserve(&self->samples, (uint64_t)frame_size * room, error)) return false;
  uint8_t *end = self->samples.data + self->samples.size;
  int count = swr_convert(self->converter, &end, room, (const uint8_t **)planes, frames);
  if (!succeeds(count, error)) return false;
  self->samples.size += frame_size * count;
  return true;
}

static bool flush_converter(glnn_decoder *self, glnn_error *error) {
  bool succeeded = self->converter == NULL || convert(self, NULL, 0, error);
  swr_free(&self->converter);
  return succeeded;
}

static bool open_converter(glnn_decoder *self, glnn_sample_form form, glnn_error *error) {
  /* Only the number of channels is given, so their order stays. */
  AVChannelLayout from = {.order = AV_CHANNEL_ORDER_UNSPEC, .nb_channels = form.channels};
  AVChannelLayout to = {.order = AV_CHANNEL_ORDER_UNSPEC, .nb_channels = self->channels};
  self->form = form;
  int code =
      swr_alloc_set_opts2(&self->converter, &to, AV_SAMPLE_FMT_FLT, self->rate, &from, form.type, form.rate, 0, NULL);
  /* Mixing channels down must not make them louder. */
  if (code >= 0) code = av_opt_set_double(self->converter, "rematrix_maxval", 1, 0);
  if (code >= 0) code = swr_init(self->converter);
  return code >= 0 || glnn_fail(error, "unsupported sound of %d channels at %d Hz: %s", form.channels, form.rate,
                                glnn_explain(code));
}

static bool add_frame(glnn_decoder *self, const AVFrame *frame, glnn_error *error) {
  glnn_sample_form form = {frame->format, frame->ch_layout.nb_channels, frame->sample_rate};
  if (self->channels == 0) {
    self->channels = form.channels;
    self->rate = form.rate;
  }
  bool is_same = form.type == self->form.type && form.channels == self->form.channels && form.rate == self->form.rate;
  if (!is_same && !(flush_converter(self, error) && open_converter(self, form, error))) return false;
  int count = (int)FFMIN(frame->nb_samples, self->frames_left);
  self->frames_left -= count;
  return convert(self, frame->extended_data, count, error);
}

static bool end_part(glnn_decoder *self, glnn_error *error) {
  self->next_part = self->demuxer.part.next;
  bool is_last = self->next_part == self->source.size;
  if (is_last && self->channels == 0) { /* there were no frames */
    self->channels = self->codec->ch_layout.nb_channels;
    self->rate = self->codec->sample_rate;
    if (self->channels <= 0 || self->rate <= 0) return glnn_fail_damaged(error, "it holds no sound");
  }
  close_part(self);
  return !is_last || flush_converter(self, error);
}

/* Takes a frame from the codec, or else gives it a packet. */
static bool advance(glnn_decoder *self, glnn_error *error) {
  int code = avcodec_receive_frame(self->codec, self->frame);
  if (code == AVERROR_EOF) return end_part(self, error);
  if (code != AVERROR(EAGAIN)) return succeeds(code, error) && add_frame(self, self->frame, error);
  if (!glnn_demuxer_read(&self->demuxer, self->packet, error)) return false;
  if (has_exact_length(self)) cancel_end_trimming(self->packet);
  return succeeds(avcodec_send_packet(self->codec, self->packet->size > 0 ? self->packet : NULL), error);
}

bool glnn_decoder_read(glnn_decoder *self, size_t size, glnn_error *error) {
  if (self->source.size == 0) return glnn_fail(error, "the file is empty");
  if (self->packet == NULL) self->packet = av_packet_alloc();
  if (self->frame == NULL) self->frame = av_frame_alloc();
  if (self->packet == NULL || self->frame == NULL) return glnn_fail(error, "out of memory");
  bool succeeded = true;
  self->samples.size = 0;
  glnn_log_capture();
  while (succeeded && self->samples.size < size && self->next_part < self->source.size) {
    succeeded = self->codec == NULL ? open_part(self, error) : advance(self, error);
  }
  if (!succeeded) glnn_decoder_reset(self);
  glnn_log_release();
  return succeeded;
}

void glnn_decoder_reset(glnn_decoder *self) {
  close_part(self);
  av_packet_free(&self->packet);
  av_frame_free(&self->frame);
  swr_free(&self->converter);
  glnn_bytes_free(&self->samples);
  *self = (glnn_decoder){.source = self->source};
}
