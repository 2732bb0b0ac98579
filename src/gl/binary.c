#include "gl/binary.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "gl/recovery.h"

#define MAGIC "glnnprg1"

/* Followed by the source, then the driver's bytes. The checksum covers all that follows it. */
typedef struct {
  char magic[8];
  uint64_t checksum, driver;
  uint32_t format, source_size;
} header;

/* A version string opens with the context's API, number and profile, and only then names the driver's build. */
static const char *build_in(const char *version) {
  const char *number = version + strcspn(version, "0123456789");
  const char *rest = number + strspn(number, "0123456789. ");
  const char *profile = rest[0] == '(' ? strstr(rest, " Profile) ") : NULL;
  if (profile != NULL) return profile + strlen(" Profile) ");
  return rest[0] != '\0' ? rest : version;
}

static uint64_t identify(const glnn_features *features) {
  const char *build = build_in(features->version);
  uint64_t hash = XXH64(features->vendor, strlen(features->vendor), 0);
  hash = XXH64(features->renderer, strlen(features->renderer), hash);
  return XXH64(build, strlen(build), hash);
}

static uint64_t checksum(const char *bytes, size_t size) {
  return XXH64(bytes + offsetof(header, driver), size - offsetof(header, driver), 0);
}

bool glnn_binary_measure(glnn_program *program, size_t *size, glnn_error *error) {
  glnn_context *context = program->object.context;
  if (!glnn_context_enter(context, error)) return false;
  GLint length = 0;
  bool ok = glnn_object_restore(&program->object, error);
  if (ok && context->features.binaries) glGetProgramiv(program->name, GL_PROGRAM_BINARY_LENGTH, &length);
  *size = length > 0 ? sizeof(header) + strlen(program->source) + (size_t)length : 0;
  return glnn_context_leave(context, ok, error);
}

bool glnn_binary_save(glnn_program *program, void *bytes, size_t *size, glnn_error *error) {
  glnn_context *context = program->object.context;
  header head = {.driver = identify(&context->features), .source_size = (uint32_t)strlen(program->source)};
  size_t start = sizeof head + head.source_size;
  if (!glnn_context_enter(context, error)) return false;
  if (!glnn_object_restore(&program->object, error) || !glnn_use_program(&context->state, program->name, error))
    return glnn_context_leave(context, false, error);
  /* A binary may keep the values of its uniforms, and whoever loads it counts on zeros. */
  memset(program->loaded, 0, program->words * sizeof(glnn_word));
  for (size_t i = 0; i < program->uniform_count; i++) {
    if (!program->uniforms[i].packed) glnn_uniform_upload(&program->uniforms[i], program->loaded);
  }
  if (program->pack.words > 0) glnn_uniform_upload(&program->pack, program->loaded);
  GLsizei length = 0;
  glGetProgramBinary(program->name, (GLsizei)(*size - start), &length, &head.format, (char *)bytes + start);
  if (!glnn_context_leave(context, true, error)) return false;
  *size = start + (size_t)length;
  memcpy(head.magic, MAGIC, sizeof head.magic);
  memcpy(bytes, &head, sizeof head);
  memcpy((char *)bytes + sizeof head, program->source, head.source_size);
  head.checksum = checksum(bytes, *size);
  memcpy(bytes, &head, sizeof head);
  return true;
}

static bool read_header(const glnn_context *context, const char *bytes, size_t size, header *head, glnn_error *error) {
  if (size < sizeof *head || memcmp(bytes, MAGIC, sizeof head->magic) != 0)
    return glnn_fail(error, "this is not a binary from program:binary()");
  memcpy(head, bytes, sizeof *head);
  if (head->checksum != checksum(bytes, size) || head->source_size > size - sizeof *head)
    return glnn_fail(error, "the program binary is damaged or cut short");
  return head->driver == identify(&context->features) ||
         glnn_fail(error, "the program binary is from another driver; compile the source again");
}

glnn_program *glnn_binary_load(glnn_context *context, const void *bytes, size_t size, glnn_error *error) {
  header head = {0};
  if (!read_header(context, bytes, size, &head, error)) return NULL;
  const char *source = (const char *)bytes + sizeof head;
  glnn_native_binary binary = {head.format, source + head.source_size, size - sizeof head - head.source_size};
  return glnn_program_create(context, source, head.source_size, &binary, error);
}
