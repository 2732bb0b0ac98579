#include "gl/format.h"

#include <string.h>

#define SHORTS "uvec2(uint(t.x) & 0xFFFFu | uint(t.y) << 16, uint(t.z) & 0xFFFFu | uint(t.w) << 16)"
#define BYTES "uint(t.x & 255) | uint(t.y & 255) << 8 | uint(t.z & 255) << 16 | uint(t.w & 255) << 24"
#define SAMPLED(label, format)                                                                                         \
  { .name = (label), .internal = (format), .scalar = GLNN_GLSL_FLOAT }

const glnn_format glnn_formats[] = {
    {"rgba32f", GL_RGBA32F, GLNN_GLSL_FLOAT, GL_RGBA, GL_FLOAT, 16, "floatBitsToUint(t)"},
    {"rgba16f", GL_RGBA16F, GLNN_GLSL_FLOAT, GL_RGBA, GL_HALF_FLOAT, 8,
     "uvec2(packHalf2x16(t.xy), packHalf2x16(t.zw))"},
    {"r32f", GL_R32F, GLNN_GLSL_FLOAT, GL_RED, GL_FLOAT, 4, "floatBitsToUint(t.x)"},
    {"rgba8", GL_RGBA8, GLNN_GLSL_FLOAT, GL_RGBA, GL_UNSIGNED_BYTE, 4, "packUnorm4x8(t)"},
    {"rgba8_snorm", GL_RGBA8_SNORM, GLNN_GLSL_FLOAT, GL_RGBA, GL_BYTE, 4, "packSnorm4x8(t)"},
    {"rgba32i", GL_RGBA32I, GLNN_GLSL_INT, GL_RGBA_INTEGER, GL_INT, 16, "uvec4(t)"},
    {"rgba16i", GL_RGBA16I, GLNN_GLSL_INT, GL_RGBA_INTEGER, GL_SHORT, 8, SHORTS},
    {"rgba8i", GL_RGBA8I, GLNN_GLSL_INT, GL_RGBA_INTEGER, GL_BYTE, 4, BYTES},
    {"r32i", GL_R32I, GLNN_GLSL_INT, GL_RED_INTEGER, GL_INT, 4, "uint(t.x)"},
    {"rgba32ui", GL_RGBA32UI, GLNN_GLSL_UINT, GL_RGBA_INTEGER, GL_UNSIGNED_INT, 16, "t"},
    {"rgba16ui", GL_RGBA16UI, GLNN_GLSL_UINT, GL_RGBA_INTEGER, GL_UNSIGNED_SHORT, 8, SHORTS},
    {"rgba8ui", GL_RGBA8UI, GLNN_GLSL_UINT, GL_RGBA_INTEGER, GL_UNSIGNED_BYTE, 4,
     "t.x | t.y << 8 | t.z << 16 | t.w << 24"},
    {"r32ui", GL_R32UI, GLNN_GLSL_UINT, GL_RED_INTEGER, GL_UNSIGNED_INT, 4, "t.x"},
    SAMPLED("srgb8_alpha8", GL_SRGB8_ALPHA8),
    SAMPLED("srgb8", GL_SRGB8),
    SAMPLED("rgb8", GL_RGB8),
    SAMPLED("rg8", GL_RG8),
    SAMPLED("r8", GL_R8),
    SAMPLED("rgb16f", GL_RGB16F),
    SAMPLED("rg16f", GL_RG16F),
    SAMPLED("r16f", GL_R16F),
    SAMPLED("rgb32f", GL_RGB32F),
    SAMPLED("rg32f", GL_RG32F),
    SAMPLED("rgba16", GL_RGBA16_EXT),
    SAMPLED("rgb10_a2", GL_RGB10_A2),
    SAMPLED("r11f_g11f_b10f", GL_R11F_G11F_B10F),
    SAMPLED("rgb565", GL_RGB565),
    SAMPLED("rgb5_a1", GL_RGB5_A1),
    SAMPLED("rgba4", GL_RGBA4),
    SAMPLED("bgra8", GL_BGRA8_EXT),
    SAMPLED("rgba", GL_RGBA),
    SAMPLED("rgb", GL_RGB),
};

const glnn_format *glnn_format_named(const char *name, size_t length) {
  for (const glnn_format *format = glnn_formats; format < glnn_formats + GLNN_FORMAT_COUNT; format++) {
    if (strlen(format->name) == length && memcmp(format->name, name, length) == 0) return format;
  }
  return NULL;
}

const glnn_format *glnn_format_of(GLenum internal) {
  for (size_t i = 0; i < GLNN_COUNT(glnn_formats); i++) {
    if (glnn_formats[i].internal == internal) return &glnn_formats[i];
  }
  return NULL;
}
