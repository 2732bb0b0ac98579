#include "audio/sound_file.h"

#include <sndfile.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* LuaJIT's strings end a little under 2 GiB. A block is small, since the Vorbis encoder puts one on the stack. */
enum { MOST_BYTES = 2000 << 20, BLOCK_SAMPLES = 4096 };

static const struct {
  const char *name;
  int code;
} formats[] = {
    {"wav int16", SF_FORMAT_WAV | SF_FORMAT_PCM_16},   {"wav int24", SF_FORMAT_WAV | SF_FORMAT_PCM_24},
    {"wav float32", SF_FORMAT_WAV | SF_FORMAT_FLOAT},  {"flac int16", SF_FORMAT_FLAC | SF_FORMAT_PCM_16},
    {"flac int24", SF_FORMAT_FLAC | SF_FORMAT_PCM_24}, {"ogg vorbis", SF_FORMAT_OGG | SF_FORMAT_VORBIS},
};

/* Writes anywhere, and fills any gap before that place with zeros. */
static bool put(glnn_sound_bytes *bytes, size_t position, const void *data, size_t size) {
  if (size == 0) return true;
  if (position > MOST_BYTES || size > MOST_BYTES - position) return false;
  size_t end = position + size;
  if (end > bytes->capacity) {
    size_t capacity = end + end / 2;
    char *grown = realloc(bytes->data, capacity);
    if (grown == NULL) return false;
    bytes->data = grown;
    bytes->capacity = capacity;
  }
  if (position > bytes->size) memset(bytes->data + bytes->size, 0, position - bytes->size);
  memcpy(bytes->data + position, data, size);
  if (end > bytes->size) bytes->size = end;
  return true;
}

typedef struct {
  const char *data;
  sf_count_t size, position;
  glnn_sound_bytes *output; /* if it is being written */
  bool is_full;
} stream;

static sf_count_t stream_size(void *opaque) { return ((stream *)opaque)->size; }

static sf_count_t stream_tell(void *opaque) { return ((stream *)opaque)->position; }

static sf_count_t stream_seek(sf_count_t offset, int whence, void *opaque) {
  stream *self = opaque;
  sf_count_t origin = 0;
  if (whence == SF_SEEK_CUR) origin = self->position;
  if (whence == SF_SEEK_END) origin = self->size;
  if (offset < -origin || offset > INT64_MAX - origin) return -1;
  self->position = origin + offset;
  return self->position;
}

static sf_count_t stream_read(void *into, sf_count_t size, void *opaque) {
  stream *self = opaque;
  if (size > self->size - self->position) size = self->size - self->position;
  if (size <= 0) return 0;
  memcpy(into, self->data + self->position, size);
  self->position += size;
  return size;
}

static sf_count_t stream_write(const void *data, sf_count_t size, void *opaque) {
  stream *self = opaque;
  if (!put(self->output, self->position, data, size)) {
    self->is_full = true;
    return 0;
  }
  self->data = self->output->data;
  self->size = (sf_count_t)self->output->size;
  self->position += size;
  return size;
}

static SNDFILE *open_stream(stream *opened, int mode, SF_INFO *info) {
  SF_VIRTUAL_IO functions = {stream_size, stream_seek, stream_read, stream_write, stream_tell};
  return sf_open_virtual(&functions, mode, info, opened);
}

static bool too_long(glnn_error *error) {
  return glnn_fail(error, "the sound does not fit in memory, or in %d MiB", MOST_BYTES >> 20);
}

bool glnn_decode_sound(const char *file, size_t size, glnn_sound_layout *layout, glnn_sound_bytes *samples,
                       glnn_error *error) {
  if (size == 0) return glnn_fail(error, "the file is empty");
  stream input = {.data = file, .size = (sf_count_t)size};
  SF_INFO info = {0};
  SNDFILE *sound = open_stream(&input, SFM_READ, &info);
  if (sound == NULL) return glnn_fail(error, "not a sound file that libsndfile reads: %s", sf_strerror(NULL));
  *layout = (glnn_sound_layout){info.channels, info.samplerate};

  /* A header's count of frames is often wrong, as in a stream that was saved, so only what is there counts. */
  float block[BLOCK_SAMPLES];
  bool succeeded = true;
  sf_count_t frames = 0;
  while (succeeded && (frames = sf_readf_float(sound, block, BLOCK_SAMPLES / info.channels)) > 0) {
    succeeded = put(samples, samples->size, block, frames * info.channels * sizeof(float)) || too_long(error);
  }
  if (succeeded && sf_error(sound) != SF_ERR_NO_ERROR) {
    succeeded = glnn_fail(error, "damaged sound file: %s", sf_strerror(sound));
  }
  sf_close(sound);
  return succeeded;
}

static int format_code(const char *name) {
  for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
    if (strcmp(formats[i].name, name) == 0) return formats[i].code;
  }
  return 0;
}

bool glnn_encode_sound(const char *samples, size_t size, glnn_sound_layout layout, const char *format,
                       glnn_sound_bytes *file, glnn_error *error) {
  stream output = {.output = file};
  SF_INFO info = {.samplerate = layout.rate, .channels = layout.channels, .format = format_code(format)};
  SNDFILE *sound = open_stream(&output, SFM_WRITE, &info);
  if (sound == NULL) {
    return glnn_fail(error, "cannot write %d channels at %d Hz as %s: %s", layout.channels, layout.rate, format,
                     sf_strerror(NULL));
  }
  sf_command(sound, SFC_SET_CLIPPING, NULL, SF_TRUE);
  bool is_flac = (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC;
  if (is_flac && size == 0) sf_command(sound, SFC_UPDATE_HEADER_NOW, NULL, 0); /* or it would have no header */

  float block[BLOCK_SAMPLES];
  size_t frame_size = layout.channels * sizeof(float);
  size_t total = size / frame_size;
  size_t most = BLOCK_SAMPLES / layout.channels;
  bool succeeded = true;
  for (size_t first = 0; succeeded && first < total; first += most) {
    sf_count_t frames = (sf_count_t)(total - first < most ? total - first : most);
    memcpy(block, samples + first * frame_size, frames * frame_size);
    if (sf_writef_float(sound, block, frames) != frames) {
      succeeded = glnn_fail(error, "cannot write %s: %s", format, sf_strerror(sound));
    }
  }
  sf_close(sound);
  return output.is_full ? too_long(error) : succeeded;
}
