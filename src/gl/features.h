/* What the current context says about itself. */
#ifndef GLNN_GL_FEATURES_H
#define GLNN_GL_FEATURES_H

#include <stddef.h>
#include <stdint.h>

#include "gl/api.h"
#include "gl/quirks.h"
#include "platform/native.h"

/* The most binding points of one kind that glnn uses, however many the driver has. */
enum { GLNN_MAX_UNITS = 64 };

/* Each limit with its query, and the worst value that ES 3.1 allows. */
#define GLNN_LIMITS(X)                                                                                                 \
  X(invocations, GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS, 128)                                                           \
  X(shared_bytes, GL_MAX_COMPUTE_SHARED_MEMORY_SIZE, 16384)                                                            \
  X(storage_blocks, GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS, 4)                                                           \
  X(storage_bindings, GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS, 4)                                                        \
  X(images, GL_MAX_COMPUTE_IMAGE_UNIFORMS, 4)                                                                          \
  X(image_bindings, GL_MAX_IMAGE_UNITS, 4)                                                                             \
  X(outputs, GL_MAX_COMBINED_SHADER_OUTPUT_RESOURCES, 4)                                                               \
  X(samplers, GL_MAX_COMPUTE_TEXTURE_IMAGE_UNITS, 16)                                                                  \
  X(uniform_blocks, GL_MAX_COMPUTE_UNIFORM_BLOCKS, 12)                                                                 \
  X(uniform_block_bytes, GL_MAX_UNIFORM_BLOCK_SIZE, 16384)                                                             \
  X(uniform_alignment, GL_UNIFORM_BUFFER_OFFSET_ALIGNMENT, 256)                                                        \
  X(uniform_components, GL_MAX_COMPUTE_UNIFORM_COMPONENTS, 1024)                                                       \
  X(storage_bytes, GL_MAX_SHADER_STORAGE_BLOCK_SIZE, 134217728)                                                        \
  X(storage_alignment, GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT, 256)                                                 \
  X(texture_size, GL_MAX_TEXTURE_SIZE, 2048)                                                                           \
  X(texture_3d_size, GL_MAX_3D_TEXTURE_SIZE, 256)

typedef struct {
#define GLNN_FIELD(name, query, guarantee) GLint64 name;
  GLNN_LIMITS(GLNN_FIELD)
#undef GLNN_FIELD
  GLint group_size[3], groups[3];
} glnn_limits;

typedef struct {
  char renderer[160], vendor[80], version[160];
  char *extensions; /* separated by spaces; empty within the minimum limits */
  bool desktop, software, minimum, binaries;
  bool translates;      /* the driver has no GLSL ES 3.10, so shaders go through gl/dialect.h */
  bool subroutines;     /* a desktop host may have chosen some, in any of the six stages */
  GLint timestamp_bits; /* 0 if there are no timer queries, or they are useless */
  glnn_quirks quirks;
  glnn_quirks named_quirks; /* those that GLNN_QUIRKS has added or removed */
  glnn_limits limits;
  /* NULL where the extension is absent. */
  PFNGLBUFFERSTORAGEEXTPROC buffer_storage;
  PFNGLGETGRAPHICSRESETSTATUSEXTPROC reset_status;
  PFNGLCOPYIMAGESUBDATAEXTPROC copy_image;
  PFNGLDEBUGMESSAGECALLBACKKHRPROC debug_callback;
} glnn_features;

/* Loads GL's functions, and refuses the current context, which is of `system`, if it has no compute shaders. */
bool glnn_features_check(const glnn_window_system *system, glnn_error *error);

/* The caller frees `extensions` either way. */
bool glnn_features_read(glnn_features *features, bool minimum, glnn_error *error);

/* Adds a quirk that the driver has shown, unless GLNN_QUIRKS removed it. False if there is none of that name. */
bool glnn_features_add_quirk(glnn_features *features, const char *name);

bool glnn_features_have(const glnn_features *features, const char *extension);

GLint glnn_get_integer(GLenum name);

/* Never NULL. */
const char *glnn_get_string(GLenum name);

#endif
