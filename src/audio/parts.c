#include "audio/parts.h"

#include <libavutil/common.h>
#include <libavutil/crc.h>
#include <libavutil/intreadwrite.h>
#include <string.h>

enum { ID3V1_SIZE = 128 };

/* The size of the tag at an offset, or 0. */
static int64_t tag_size(const glnn_sound_source *source, int64_t offset) {
  uint8_t header[32];
  if (glnn_source_has(source, offset, "TAG")) return ID3V1_SIZE;
  if (glnn_source_has(source, offset, "LYRICSBEGIN")) return source->size - offset;
  if (glnn_source_has(source, offset, "APETAGEX") && glnn_source_read(source, offset, header, 32)) {
    return 32 + (int64_t)AV_RL32(header + 12);
  }
  if (glnn_source_has(source, offset, "ID3") && glnn_source_read(source, offset, header, 10)) {
    bool has_footer = header[5] & 0x10;
    return (has_footer ? 20 : 10) + (header[6] << 21 | header[7] << 14 | header[8] << 7 | header[9]);
  }
  return 0;
}

int64_t glnn_skip_tags(const glnn_sound_source *source, int64_t offset) {
  for (int64_t size; (size = tag_size(source, offset)) > 0;) offset += size;
  return FFMIN(offset, source->size);
}

/* WAV: chunks of a name and a size. */

enum {
  CHUNK_HEADER = 8,
  RIFF_HEADER = 12,
  BLOCK = 4096,
  /* A program that writes to a pipe gives the samples a size of 0, or one from here up. */
  LEAST_PLACEHOLDER = 0x7FFF0000,
};

static bool is_name(const uint8_t name[4]) {
  for (int i = 0; i < 4; i++) {
    if (name[i] < ' ' || name[i] > '~') return false;
  }
  return true;
}

/* A chunk of an odd size should be followed by a zero, which some programs leave out. */
static int64_t chunk_end(const glnn_sound_source *source, int64_t offset, uint32_t size) {
  int64_t end = offset + CHUNK_HEADER + size;
  uint8_t padding = 1;
  if (size % 2 == 1) glnn_source_read(source, end, &padding, 1);
  return padding == 0 ? end + 1 : end;
}

/* The offset after the whole chunks that are at this one, up to any with the name `stop`. */
static int64_t skip_chunks(const glnn_sound_source *source, int64_t offset, const char *stop) {
  uint8_t header[CHUNK_HEADER];
  while (glnn_source_read(source, offset, header, CHUNK_HEADER) && is_name(header) && memcmp(header, stop, 4) != 0) {
    int64_t end = chunk_end(source, offset, AV_RL32(header + 4));
    if (end > source->size) break;
    offset = end;
  }
  return offset;
}

/* Whether only zeros follow, as when a file is padded to a disk's blocks. In 8-bit samples they would be a loud click.
 */
static bool is_padding(const glnn_sound_source *source, int64_t offset) {
  static const uint8_t zeros[BLOCK];
  uint8_t bytes[BLOCK];
  for (; offset < source->size; offset += BLOCK) {
    int size = (int)FFMIN(BLOCK, source->size - offset);
    if (!glnn_source_read(source, offset, bytes, size) || memcmp(bytes, zeros, (size_t)size) != 0) return false;
  }
  return true;
}

static bool measure_wav(const glnn_sound_source *source, int64_t start, glnn_sound_part *part, glnn_error *error) {
  uint8_t header[CHUNK_HEADER];
  int64_t data = skip_chunks(source, start + RIFF_HEADER, "data");
  if (!glnn_source_has(source, data, "data") || !glnn_source_read(source, data, header, CHUNK_HEADER)) return true;
  uint32_t size = AV_RL32(header + 4);
  int64_t samples_end = chunk_end(source, data, size);
  if (samples_end > source->size) {
    part->is_streamed = true;
    return size >= LEAST_PLACEHOLDER || glnn_fail_damaged(error, "it holds less sound than its header says");
  }
  int64_t end = glnn_skip_tags(source, skip_chunks(source, glnn_skip_tags(source, samples_end), "RIFF"));
  if (glnn_source_has(source, end, "RIFF")) {
    part->next = end;
  } else if (end == samples_end && source->size - end >= CHUNK_HEADER && !glnn_source_has(source, end, "LIST")) {
    /* A recorder that is stopped abruptly leaves more samples after those that it had counted. */
    part->is_streamed = size == 0 || !is_padding(source, end);
    if (part->is_streamed) return true;
  }
  part->end = samples_end;
  return true;
}

/* MP4: boxes of a size and a name. */

static bool measure_mp4(const glnn_sound_source *source, int64_t start, glnn_sound_part *part, glnn_error *error) {
  enum { TO_THE_END = 0, LONG_SIZE = 1 };
  uint8_t header[16];
  for (int64_t offset = start; glnn_source_read(source, offset, header, 8);) {
    if (offset > start && memcmp(header + 4, "ftyp", 4) == 0) {
      part->end = offset;
      part->next = offset;
      break;
    }
    uint64_t size = AV_RB32(header);
    if (size == LONG_SIZE && glnn_source_read(source, offset, header, 16)) size = AV_RB64(header + 8);
    bool is_needed = memcmp(header + 4, "mdat", 4) == 0 || memcmp(header + 4, "moo", 3) == 0;
    bool fits = size >= 8 && size <= (uint64_t)(source->size - offset);
    if (!fits && size != TO_THE_END && is_needed) return glnn_fail_damaged(error, "it ends within a box");
    if (!fits) break; /* phones add trailers of their own */
    offset += (int64_t)size;
  }
  return true;
}

/* Ogg: pages with a checksum, of which a stream's first and last are marked. */

enum { PAGE_HEADER = 27, LARGEST_PAGE = PAGE_HEADER + 255 + 255 * 255, FIRST_PAGE = 2, LAST_PAGE = 4 };

/* Gives the page's size, or 0 if it is not whole. */
static int read_page(const glnn_sound_source *source, int64_t offset, uint8_t page[LARGEST_PAGE]) {
  if (!glnn_source_read(source, offset, page, PAGE_HEADER)) return 0;
  int size = PAGE_HEADER + page[PAGE_HEADER - 1];
  if (!glnn_source_read(source, offset, page, size)) return 0;
  for (int segment = 0; segment < page[PAGE_HEADER - 1]; segment++) size += page[PAGE_HEADER + segment];
  return glnn_source_read(source, offset, page, size) ? size : 0;
}

static bool has_right_checksum(uint8_t *page, int size) {
  uint32_t stored = AV_RB32(page + 22);
  AV_WB32(page + 22, 0);
  return av_crc(av_crc_get_table(AV_CRC_32_IEEE), 0, page, size) == stored;
}

static bool measure_ogg(const glnn_sound_source *source, int64_t start, glnn_sound_part *part, glnn_error *error) {
  uint8_t page[LARGEST_PAGE];
  int64_t offset = start;
  int flags = FIRST_PAGE;
  int streams = 0;
  while (glnn_source_has(source, offset, "OggS")) {
    int size = read_page(source, offset, page);
    if (size == 0) return glnn_fail_damaged(error, "it ends within a page");
    if (!has_right_checksum(page, size)) return glnn_fail_damaged(error, "a page has the wrong checksum");
    bool begins_another_file = (page[5] & FIRST_PAGE) && !(flags & FIRST_PAGE);
    if (begins_another_file) break;
    flags = page[5];
    if (flags & FIRST_PAGE) streams++;
    part->granule = streams == 1 ? (int64_t)AV_RL64(page + 6) : -1;
    offset += size;
  }
  part->end = offset;
  /* Recorders that stream, as browsers and messengers do, often leave their last page unmarked. */
  bool may_end = (flags & LAST_PAGE) || offset == source->size || glnn_source_has(source, offset, "OggS");
  if (!may_end) return glnn_fail_damaged(error, "a page is missing");
  offset = glnn_skip_tags(source, offset);
  if (glnn_source_has(source, offset, "OggS")) part->next = offset;
  return true;
}

bool glnn_find_part(const glnn_sound_source *source, int64_t start, glnn_sound_part *part, glnn_error *error) {
  start = glnn_skip_tags(source, start);
  *part = (glnn_sound_part){.start = start, .end = source->size, .next = source->size, .granule = -1};
  if (glnn_source_has(source, start, "RIFF")) return measure_wav(source, start, part, error);
  if (glnn_source_has(source, start + 4, "ftyp")) return measure_mp4(source, start, part, error);
  if (glnn_source_has(source, start, "OggS")) return measure_ogg(source, start, part, error);
  /* Rippers of CDs append this tag to FLAC too, where FFmpeg would take it for a damaged frame. */
  int64_t tag = source->size - ID3V1_SIZE;
  if (tag > start && glnn_source_has(source, start, "fLaC") && glnn_source_has(source, tag, "TAG")) part->end = tag;
  return true;
}
