#include "audio/demuxer.h"

#include <libavcodec/avcodec.h>
#include <libavutil/avstring.h>
#include <string.h>

#include "audio/log.h"

/* Only containers that hold their own sound. Playlists, such as hls and concat, name other files. */
static const char containers[] = "aac,aiff,amr,au,caf,flac,matroska,mov,mp3,nistsphere,ogg,w64,wav";

/* Those whose header gives the exact length of the sound, when it gives one. */
static const char exactly_timed[] = "aiff,au,caf,flac,mp3,nistsphere,w64,wav";

/* Those that are only frames, one after another. */
static const char bare_frames[] = "aac,mp3";

enum { BUFFER_SIZE = 1 << 15, FRAME_SYNC = 0xFF };

static int read_bytes(void *opaque, uint8_t *into, int size) {
  glnn_demuxer *self = opaque;
  int64_t left = self->part.end - self->part.start - self->position;
  if (left <= 0) return AVERROR_EOF;
  size = (int)FFMIN(size, left);
  if (!glnn_source_read(self->source, self->part.start + self->position, into, size)) {
    self->has_read_failed = true;
    return AVERROR(EIO);
  }
  self->position += size;
  return size;
}

static int64_t seek(void *opaque, int64_t offset, int whence) {
  glnn_demuxer *self = opaque;
  if (whence == AVSEEK_SIZE) return self->part.end - self->part.start;
  if (whence != SEEK_SET || offset < 0) return AVERROR(EINVAL);
  self->position = offset;
  return offset;
}

static int refuse_to_open(AVFormatContext *format, AVIOContext **io, const char *url, int flags,
                          AVDictionary **options) {
  (void)format, (void)io, (void)url, (void)flags, (void)options;
  return AVERROR(EPERM);
}

static bool is_among(const AVInputFormat *container, const char *names) {
  return av_match_list(container->name, names, ',') > 0;
}

static bool open_container(glnn_demuxer *self, glnn_error *error) {
  uint8_t *buffer = av_malloc(BUFFER_SIZE);
  if (buffer != NULL) self->io = avio_alloc_context(buffer, BUFFER_SIZE, 0, self, read_bytes, NULL, seek);
  if (self->io == NULL) av_free(buffer);
  self->format = avformat_alloc_context();
  if (self->io == NULL || self->format == NULL) return glnn_fail(error, "out of memory");
  self->format->pb = self->io;
  self->format->flags |= AVFMT_FLAG_CUSTOM_IO;
  self->format->io_open = refuse_to_open;

  const AVInputFormat *container = NULL;
  if (av_probe_input_buffer2(self->io, &container, "", NULL, 0, 0) < 0) {
    return glnn_fail(error, "not a sound file, or a damaged one");
  }
  if (!is_among(container, containers)) {
    return glnn_fail(error, "not a sound file that glnn reads: its format is %s", container->name);
  }
  AVDictionary *options = NULL;
  if (self->part.is_streamed) av_dict_set(&options, "ignore_length", "1", 0);
  int code = avformat_open_input(&self->format, "", container, &options);
  av_dict_free(&options);
  return code >= 0 || glnn_fail_damaged(error, glnn_explain(code));
}

/* The default sound track, or else the first. */
static AVStream *choose_stream(const AVFormatContext *format) {
  AVStream *first = NULL;
  for (unsigned i = 0; i < format->nb_streams; i++) {
    AVStream *stream = format->streams[i];
    if (stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO) continue;
    if (stream->disposition & AV_DISPOSITION_DEFAULT) return stream;
    if (first == NULL) first = stream;
  }
  return first;
}

bool glnn_demuxer_open(glnn_demuxer *self, const glnn_sound_source *source, int64_t start, glnn_error *error) {
  *self = (glnn_demuxer){.source = source};
  if (!glnn_find_part(source, start, &self->part, error) || !open_container(self, error)) return false;
  self->stream = choose_stream(self->format);
  if (self->stream == NULL) return glnn_fail(error, "the file has no sound track");
  for (unsigned i = 0; i < self->format->nb_streams; i++) {
    if (self->format->streams[i] != self->stream) self->format->streams[i]->discard = AVDISCARD_ALL;
  }
  return true;
}

/* Whether a file of the same format as this part begins at an offset. */
static bool begins_again(const glnn_demuxer *self, int64_t offset) {
  char magic[5] = {0};
  return glnn_source_read(self->source, self->part.start, magic, 4) && strlen(magic) == 4 &&
         glnn_source_has(self->source, offset, magic);
}

static bool finish(glnn_demuxer *self, glnn_error *error) {
  const AVInputFormat *container = self->format->iformat;
  /* Encoders of MP3 disagree on whether the frame with the index counts. */
  int64_t slack = is_among(container, bare_frames) ? self->longest_packet : 0;
  bool is_timed = is_among(container, exactly_timed) && !self->part.is_streamed;
  if (is_timed && av_sat_add64(self->duration, slack) < self->stream->duration) {
    return glnn_fail_damaged(error, "it holds less sound than its header says");
  }
  bool is_last = self->part.next == self->source->size;
  if (is_last && self->packets_end > 0 && begins_again(self, self->packets_end)) self->part.next = self->packets_end;
  return true;
}

/* Between bare frames there may be tags, where files were joined, and after the last one anything. Whatever else FFmpeg
 * has passed over, or put before a frame, is damage. */
static bool end_at_interruption(glnn_demuxer *self, AVPacket *packet, glnn_error *error) {
  bool holds_no_frame = packet->data[0] != FRAME_SYNC && self->packets_end + packet->size >= self->part.end;
  av_packet_unref(packet);
  int64_t after_tags = glnn_skip_tags(self->source, self->packets_end);
  if (after_tags > self->packets_end) {
    self->part.next = after_tags;
  } else if (!holds_no_frame) {
    return glnn_fail_damaged(error, "a frame is missing");
  }
  return finish(self, error);
}

/* MP3's demuxer ends with whatever bytes are left, which its parser would hold back if they were only part of a frame.
 */
static bool is_whole_mp3_frame(const AVPacket *packet) {
  AVCodecParserContext *parser = av_parser_init(AV_CODEC_ID_MP3);
  AVCodecContext *codec = avcodec_alloc_context3(NULL);
  uint8_t *frame = NULL;
  int size = 0;
  if (parser != NULL && codec != NULL) {
    codec->codec_id = AV_CODEC_ID_MP3;
    av_parser_parse2(parser, codec, &frame, &size, packet->data, packet->size, 0, 0, 0);
  }
  av_parser_close(parser);
  avcodec_free_context(&codec);
  return size > 0;
}

static bool is_cut(const glnn_demuxer *self, const AVPacket *packet) {
  if (packet->flags & AV_PKT_FLAG_CORRUPT) return !self->part.is_streamed;
  bool is_last = self->part.start + packet->pos + packet->size == self->part.end;
  return is_last && is_among(self->format->iformat, "mp3") && packet->data[0] == FRAME_SYNC &&
         !is_whole_mp3_frame(packet);
}

bool glnn_demuxer_read(glnn_demuxer *self, AVPacket *packet, glnn_error *error) {
  glnn_log_capture();
  int code;
  do {
    av_packet_unref(packet);
    code = av_read_frame(self->format, packet);
  } while (code >= 0 && (packet->stream_index != self->stream->index || packet->size == 0));

  if (self->has_read_failed) return glnn_fail(error, "the file shrank while it was being read, or its disk failed");
  if (glnn_logged_error() || (code < 0 && code != AVERROR_EOF)) return glnn_fail_damaged(error, glnn_explain(code));
  if (code == AVERROR_EOF) return finish(self, error);
  if (is_cut(self, packet)) return glnn_fail_damaged(error, "it ends within a packet");

  int64_t offset = self->part.start + packet->pos;
  bool is_interrupted = offset != self->packets_end || packet->data[0] != FRAME_SYNC;
  if (is_among(self->format->iformat, bare_frames) && self->packets_end > 0 && is_interrupted) {
    return end_at_interruption(self, packet, error);
  }
  self->packets_end = offset + packet->size;
  self->duration = av_sat_add64(self->duration, packet->duration);
  self->longest_packet = FFMAX(self->longest_packet, packet->duration);
  return true;
}

void glnn_demuxer_close(glnn_demuxer *self) {
  avformat_close_input(&self->format);
  if (self->io != NULL) av_freep(&self->io->buffer);
  avio_context_free(&self->io);
}
