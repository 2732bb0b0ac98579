#include "gl/readback.h"

#include <stdio.h>

#include "gl/buffer.h"
#include "gl/compile.h"

/* A band of this many texels fits the guaranteed group count and storage block size. */
enum { GROUP = 64, BAND = 1 << 20 };

#define READER                                                                                                         \
  "#version 310 es\n"                                                                                                  \
  "layout(local_size_x = %d) in;\n"                                                                                    \
  "layout(binding = 0) uniform highp %ssampler%dD source;\n"                                                           \
  "layout(std430, binding = 0) writeonly buffer Target { %s texels[]; };\n"                                            \
  "layout(location = 0) uniform ivec4 band; // first texel, count, width, height\n"                                    \
  "void main() {\n"                                                                                                    \
  "  int i = int(gl_GlobalInvocationID.x), n = band.x + i;\n"                                                          \
  "  if (i >= band.y) return;\n"                                                                                       \
  "  %svec4 t = texelFetch(source, ivec%d(ivec3(n %% band.z, n / band.z %% band.w, n / band.z / band.w)), 0);\n"       \
  "  texels[i] = %s;\n"                                                                                                \
  "}\n"

static GLuint reader(const glnn_texture *texture, glnn_error *error) {
  const glnn_format *format = texture->shape.format;
  int rank = texture->shape.depth > 0 ? 3 : 2;
  GLuint *program = &texture->object.context->readers[format - glnn_formats][rank - 2];
  if (*program != 0) return *program;
  const char *prefix =
      (const char *[]){[GLNN_GLSL_FLOAT] = "", [GLNN_GLSL_INT] = "i", [GLNN_GLSL_UINT] = "u"}[format->scalar];
  const char *words = (const char *[]){"uint", "uvec2", "uvec4"}[format->texel_bytes / 8];
  char source[sizeof READER + 256];
  snprintf(source, sizeof source, READER, GROUP, prefix, rank, words, prefix, rank, format->pack);
  return *program = glnn_compile(&texture->object.context->features, source, error);
}

bool glnn_read_back(glnn_texture *texture, void *bytes, glnn_error *error) {
  glnn_context *context = texture->object.context;
  const glnn_texture_shape *shape = &texture->shape;
  GLuint program = reader(texture, error);
  if (program == 0 || !glnn_use_program(&context->state, program, error)) return false;
  size_t texel = shape->format->texel_bytes, total = glnn_texture_bytes(shape) / texel;
  size_t band = total < BAND ? total : BAND, scratch_size = (band * texel + 15) / 16 * 16;
  GLuint scratch = glnn_buffer_scratch(context, GL_SHADER_STORAGE_BUFFER, scratch_size, NULL);
  bool ok = glnn_context_check(context, error);
  for (size_t first = 0; ok && first < total; first += band) {
    size_t count = band < total - first ? band : total - first;
    glnn_texture_bind(texture, 0);
    glnn_bind_range(&context->state, GL_SHADER_STORAGE_BUFFER, 0, scratch, 0, scratch_size);
    glUniform4i(0, (GLint)first, (GLint)count, shape->width, shape->height);
    glnn_hazards_expect(&context->hazards, texture->name, GLNN_USE_SAMPLER, false);
    glnn_hazards_expect(&context->hazards, scratch, GLNN_USE_STORAGE, true);
    glnn_hazards_resolve(&context->hazards);
    glDispatchCompute((GLuint)((count + GROUP - 1) / GROUP), 1, 1);
    glnn_hazards_record(&context->hazards, texture->name, GLNN_USE_SAMPLER, false);
    glnn_hazards_record(&context->hazards, scratch, GLNN_USE_STORAGE, true);
    glnn_hazards_await(&context->hazards, scratch, GLNN_USE_BUFFER_UPDATE);
    ok = glnn_context_check(context, error) && glnn_buffer_download(context, GL_SHADER_STORAGE_BUFFER, 0, count * texel,
                                                                    (char *)bytes + first * texel, error);
  }
  glDeleteBuffers(1, &scratch);
  return ok;
}
