#include "gl/state.h"

enum { UNPACK_SWAP_BYTES = 0x0CF0 }; /* desktop GL only */

/* A new entry to fill, or NULL if this state is ours or is noted already. */
static glnn_saved *note(glnn_state *state, void (*restore)(const glnn_saved *), GLenum target, GLuint index) {
  if (!state->borrowed) return NULL;
  for (const glnn_saved *saved = state->saved; saved < state->saved + state->count; saved++) {
    if (saved->restore == restore && saved->target == target && saved->index == index) return NULL;
  }
  glnn_saved *saved = &state->saved[state->count++];
  *saved = (glnn_saved){.restore = restore, .target = target, .index = index};
  return saved;
}

static void note_integer(glnn_state *state, void (*restore)(const glnn_saved *), GLenum target, GLuint index,
                         GLenum query) {
  glnn_saved *saved = note(state, restore, target, index);
  if (saved != NULL) saved->values[0] = glnn_get_integer(query);
}

static GLint get_indexed(GLenum name, GLuint index) {
  GLint value = 0;
  glGetIntegeri_v(name, index, &value);
  return value;
}

/* Backwards, because restoring a range moves the general binding, and restoring a texture the active unit. */
void glnn_state_restore(glnn_state *state) {
  while (state->count > 0) {
    const glnn_saved *saved = &state->saved[--state->count];
    saved->restore(saved);
  }
  glnn_subroutines_restore(&state->subroutines);
}

static void restore_program(const glnn_saved *saved) {
  glUseProgram((GLuint)saved->values[0]);
  if (saved->values[1]) glResumeTransformFeedback();
}

static bool is_deleted(GLuint program) {
  GLint deleted = GL_FALSE;
  if (program != 0) glGetProgramiv(program, GL_DELETE_STATUS, &deleted);
  return deleted;
}

bool glnn_use_program(glnn_state *state, GLuint program, glnn_error *error) {
  glnn_saved *saved = note(state, restore_program, 0, 0);
  if (saved != NULL) {
    saved->values[0] = glnn_get_integer(GL_CURRENT_PROGRAM);
    if (is_deleted((GLuint)saved->values[0])) {
      state->count--;
      return glnn_fail(error, "the host has deleted the program in use, so using another would destroy it; "
                              "call glUseProgram(0) first");
    }
    if (state->has_subroutines) glnn_subroutines_save(&state->subroutines, (GLuint)saved->values[0]);
    /* The program cannot change while transform feedback is running. */
    saved->values[1] =
        glnn_get_integer(GL_TRANSFORM_FEEDBACK_ACTIVE) && !glnn_get_integer(GL_TRANSFORM_FEEDBACK_PAUSED);
    if (saved->values[1]) glPauseTransformFeedback();
  }
  glUseProgram(program);
  return true;
}

static GLenum binding_query(GLenum target) {
  switch (target) {
  case GL_SHADER_STORAGE_BUFFER: return GL_SHADER_STORAGE_BUFFER_BINDING;
  case GL_UNIFORM_BUFFER: return GL_UNIFORM_BUFFER_BINDING;
  case GL_COPY_READ_BUFFER: return GL_COPY_READ_BUFFER_BINDING;
  case GL_COPY_WRITE_BUFFER: return GL_COPY_WRITE_BUFFER_BINDING;
  case GL_PIXEL_UNPACK_BUFFER: return GL_PIXEL_UNPACK_BUFFER_BINDING;
  case GL_TEXTURE_BUFFER_EXT: return GL_TEXTURE_BINDING_BUFFER_EXT;
  case GL_TEXTURE_3D: return GL_TEXTURE_BINDING_3D;
  default: return GL_TEXTURE_BINDING_2D;
  }
}

static void restore_buffer(const glnn_saved *saved) { glBindBuffer(saved->target, (GLuint)saved->values[0]); }

void glnn_bind_buffer(glnn_state *state, GLenum target, GLuint buffer) {
  note_integer(state, restore_buffer, target, 0, binding_query(target));
  glBindBuffer(target, buffer);
}

static void restore_range(const glnn_saved *saved) {
  const GLint64 *values = saved->values;
  if (values[0] == 0 || values[2] == 0) {
    glBindBufferBase(saved->target, saved->index, (GLuint)values[0]);
  } else {
    glBindBufferRange(saved->target, saved->index, (GLuint)values[0], (GLintptr)values[1], (GLsizeiptr)values[2]);
  }
}

void glnn_bind_range(glnn_state *state, GLenum target, GLuint index, GLuint buffer, size_t offset, size_t size) {
  note_integer(state, restore_buffer, target, 0, binding_query(target));
  glnn_saved *saved = note(state, restore_range, target, index);
  if (saved != NULL) {
    bool uniform = target == GL_UNIFORM_BUFFER;
    saved->values[0] = get_indexed(binding_query(target), index);
    glGetInteger64i_v(uniform ? GL_UNIFORM_BUFFER_START : GL_SHADER_STORAGE_BUFFER_START, index, &saved->values[1]);
    glGetInteger64i_v(uniform ? GL_UNIFORM_BUFFER_SIZE : GL_SHADER_STORAGE_BUFFER_SIZE, index, &saved->values[2]);
  }
  glBindBufferRange(target, index, buffer, (GLintptr)offset, (GLsizeiptr)size);
}

static void restore_active_unit(const glnn_saved *saved) { glActiveTexture((GLenum)saved->values[0]); }

static void activate(glnn_state *state, GLuint unit) {
  note_integer(state, restore_active_unit, 0, 0, GL_ACTIVE_TEXTURE);
  glActiveTexture(GL_TEXTURE0 + unit);
}

static void restore_texture(const glnn_saved *saved) {
  glActiveTexture(GL_TEXTURE0 + saved->index);
  glBindTexture(saved->target, (GLuint)saved->values[0]);
}

void glnn_bind_texture(glnn_state *state, GLuint unit, GLenum target, GLuint texture) {
  activate(state, unit);
  note_integer(state, restore_texture, target, unit, binding_query(target));
  glBindTexture(target, texture);
}

static void restore_sampler(const glnn_saved *saved) { glBindSampler(saved->index, (GLuint)saved->values[0]); }

void glnn_bind_sampler(glnn_state *state, GLuint unit, GLuint sampler) {
  if (state->borrowed) activate(state, unit); /* the query is about the active unit */
  note_integer(state, restore_sampler, 0, unit, GL_SAMPLER_BINDING);
  glBindSampler(unit, sampler);
}

static void restore_framebuffer(const glnn_saved *saved) { glBindFramebuffer(saved->target, (GLuint)saved->values[0]); }

void glnn_bind_read_framebuffer(glnn_state *state, GLuint framebuffer) {
  note_integer(state, restore_framebuffer, GL_READ_FRAMEBUFFER, 0, GL_READ_FRAMEBUFFER_BINDING);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
}

static void restore_image(const glnn_saved *saved) {
  const GLint64 *values = saved->values;
  glBindImageTexture(saved->index, (GLuint)values[0], (GLint)values[1], (GLboolean)values[2], (GLint)values[3],
                     (GLenum)values[4], (GLenum)values[5]);
}

void glnn_bind_image(glnn_state *state, GLuint unit, GLuint texture, bool layered, GLenum access, GLenum format) {
  static const GLenum queries[] = {GL_IMAGE_BINDING_NAME,  GL_IMAGE_BINDING_LEVEL,  GL_IMAGE_BINDING_LAYERED,
                                   GL_IMAGE_BINDING_LAYER, GL_IMAGE_BINDING_ACCESS, GL_IMAGE_BINDING_FORMAT};
  glnn_saved *saved = note(state, restore_image, 0, unit);
  if (saved != NULL) {
    for (size_t i = 0; i < GLNN_COUNT(queries); i++) saved->values[i] = get_indexed(queries[i], unit);
    /* Some ES drivers start a unit at desktop GL's format, which they then refuse to be given. */
    if (!state->desktop && saved->values[0] == 0 && saved->values[5] == GL_R8) saved->values[5] = GL_R32UI;
  }
  glBindImageTexture(unit, texture, 0, layered, 0, access, format);
}

static void restore_pixel_store(const glnn_saved *saved) { glPixelStorei(saved->target, (GLint)saved->values[0]); }

static void set_pixel_store(glnn_state *state, GLenum name, GLint value) {
  note_integer(state, restore_pixel_store, name, 0, name);
  glPixelStorei(name, value);
}

void glnn_unpack_tightly(glnn_state *state) {
  static const GLenum zeroed[] = {GL_UNPACK_ROW_LENGTH, GL_UNPACK_IMAGE_HEIGHT, GL_UNPACK_SKIP_PIXELS,
                                  GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_IMAGES};
  if (!state->borrowed) return;
  glnn_bind_buffer(state, GL_PIXEL_UNPACK_BUFFER, 0);
  set_pixel_store(state, GL_UNPACK_ALIGNMENT, 4);
  for (size_t i = 0; i < GLNN_COUNT(zeroed); i++) set_pixel_store(state, zeroed[i], 0);
  if (state->desktop) set_pixel_store(state, UNPACK_SWAP_BYTES, 0);
}
