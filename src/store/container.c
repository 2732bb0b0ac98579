#include "store/container.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "store/hash.h"

enum { VERSION = 2, NAME_SIZE = 5, VERSION_AT = 8, LENGTH_AT = 12, CHECKSUM_AT = 20, MAX_VARINT_SIZE = 10 };

static const uint8_t SIGNATURE[VERSION_AT] = {137, 'G', 'L', 'N', 'N', '\r', '\n', 26};
static const uint64_t QUIET_NAN = 0x7ff8000000000000;

static uint8_t *put_fixed(uint8_t *target, uint64_t value, int size) {
  for (int index = 0; index < size; index++) *target++ = (uint8_t)(value >> 8 * index);
  return target;
}

static uint64_t get_fixed(const uint8_t *source, int size) {
  uint64_t value = 0;
  for (int index = 0; index < size; index++) value |= (uint64_t)source[index] << 8 * index;
  return value;
}

static uint8_t *put_varint(uint8_t *target, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *target++ = (uint8_t)(value | 0x80);
  *target++ = (uint8_t)value;
  return target;
}

static bool read_varint(glnn_container_reader *reader, uint64_t *value) {
  *value = 0;
  for (int shift = 0; shift < 64 && reader->next < reader->end; shift += 7) {
    uint64_t byte = *reader->next++;
    *value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return shift < 63 || byte <= 1;
  }
  return false;
}

bool glnn_container_start(glnn_bytes *file, glnn_error *error) {
  static const uint8_t blank[GLNN_CONTAINER_HEADER_SIZE];
  return glnn_bytes_append(file, blank, sizeof blank, error);
}

bool glnn_container_write(glnn_bytes *file, const glnn_token *token, glnn_error *error) {
  uint8_t head[1 + MAX_VARINT_SIZE] = {token->tag}, *end = head + 1;
  if (token->tag == GLNN_TAG_INTEGER) {
    end = put_varint(end, (uint64_t)token->integer << 1 ^ (token->integer < 0 ? UINT64_MAX : 0));
  } else if (token->tag == GLNN_TAG_FLOAT) {
    uint64_t bits = QUIET_NAN;
    if (!isnan(token->real)) memcpy(&bits, &token->real, sizeof bits);
    end = put_fixed(end, bits, sizeof bits);
  } else if (token->tag >= GLNN_TAG_STRING) {
    end = put_varint(end, token->size);
  }
  return glnn_bytes_append(file, head, (size_t)(end - head), error) &&
         (token->bytes == NULL || glnn_bytes_append(file, token->bytes, token->size, error));
}

void glnn_container_seal(uint8_t *file, size_t size) {
  memcpy(file, SIGNATURE, sizeof SIGNATURE);
  put_fixed(file + VERSION_AT, VERSION, LENGTH_AT - VERSION_AT);
  put_fixed(file + LENGTH_AT, size, CHECKSUM_AT - LENGTH_AT);
  glnn_hash(file + GLNN_CONTAINER_HEADER_SIZE, size - GLNN_CONTAINER_HEADER_SIZE, file + CHECKSUM_AT);
}

static bool check_header(const uint8_t *file, size_t size, glnn_error *error) {
  if (size == 0 || memcmp(file, SIGNATURE, size < NAME_SIZE ? size : NAME_SIZE) != 0)
    return glnn_fail(error, "not a .glnn file: it %s", size == 0 ? "is empty" : "lacks the signature");
  if (size < GLNN_CONTAINER_HEADER_SIZE)
    return glnn_fail(error, "the .glnn file is truncated: it is cut off within its header, at %zu bytes", size);
  if (memcmp(file, SIGNATURE, sizeof SIGNATURE) != 0)
    return glnn_fail(error, "the .glnn file was altered: its signature is damaged (was it copied as text?)");

  uint64_t version = get_fixed(file + VERSION_AT, LENGTH_AT - VERSION_AT);
  if (version > VERSION) {
    return glnn_fail(error, "unsupported .glnn format version %" PRIu64 ": it is newer than %d, which this glnn reads",
                     version, VERSION);
  }
  if (version == 0) return glnn_fail(error, "the .glnn file was altered: there is no format version 0");
  uint64_t length = get_fixed(file + LENGTH_AT, CHECKSUM_AT - LENGTH_AT);
  if (length > size)
    return glnn_fail(error, "the .glnn file is truncated: it is cut off at %zu of %" PRIu64 " bytes", size, length);
  if (length < size)
    return glnn_fail(error, "the .glnn file was altered: it has %zu bytes, and should have %" PRIu64, size, length);
  return true;
}

bool glnn_container_open(glnn_container_reader *reader, const uint8_t *file, size_t size, glnn_error *error) {
  if (!check_header(file, size, error)) return false;
  *reader = (glnn_container_reader){file + GLNN_CONTAINER_HEADER_SIZE, file + size};
  uint8_t digest[GLNN_HASH_SIZE];
  glnn_hash(reader->next, size - GLNN_CONTAINER_HEADER_SIZE, digest);
  return memcmp(digest, file + CHECKSUM_AT, sizeof digest) == 0 ||
         glnn_fail(error, "the .glnn file was altered or damaged: its checksum does not match");
}

static bool has_left(const glnn_container_reader *reader, uint64_t size) {
  return size <= (uint64_t)(reader->end - reader->next);
}

bool glnn_container_read(glnn_container_reader *reader, glnn_token *token) {
  if (!has_left(reader, 1) || *reader->next > GLNN_TAG_ARRAY) return false;
  *token = (glnn_token){.tag = *reader->next++};
  uint64_t number = 0;
  if (token->tag == GLNN_TAG_INTEGER) {
    if (!read_varint(reader, &number)) return false;
    token->integer = (int64_t)(number >> 1 ^ -(number & 1));
  } else if (token->tag == GLNN_TAG_FLOAT) {
    if (!has_left(reader, sizeof number)) return false;
    number = get_fixed(reader->next, sizeof number);
    reader->next += sizeof number;
    memcpy(&token->real, &number, sizeof number);
    if (isnan(token->real)) token->real = NAN; /* LuaJIT keeps its own values in NaN payloads */
  } else if (token->tag >= GLNN_TAG_STRING) {
    if (!read_varint(reader, &number) || !has_left(reader, number)) return false;
    token->size = (size_t)number;
    if (token->tag == GLNN_TAG_TABLE) return true;
    token->bytes = reader->next;
    reader->next += token->size;
  }
  return true;
}
