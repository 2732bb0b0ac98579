#include "gl/hazard.h"

static const GLbitfield bits[GLNN_USE_COUNT] = {
    [GLNN_USE_STORAGE] = GL_SHADER_STORAGE_BARRIER_BIT,        [GLNN_USE_UNIFORM_BLOCK] = GL_UNIFORM_BARRIER_BIT,
    [GLNN_USE_SAMPLER] = GL_TEXTURE_FETCH_BARRIER_BIT,         [GLNN_USE_IMAGE] = GL_SHADER_IMAGE_ACCESS_BARRIER_BIT,
    [GLNN_USE_TEXELS] = GL_SHADER_IMAGE_ACCESS_BARRIER_BIT,    [GLNN_USE_BUFFER_UPDATE] = GL_BUFFER_UPDATE_BARRIER_BIT,
    [GLNN_USE_TEXTURE_UPDATE] = GL_TEXTURE_UPDATE_BARRIER_BIT,
};

static glnn_history *history_of(glnn_hazards *hazards, GLuint name, glnn_use use) {
  bool texture = use == GLNN_USE_SAMPLER || use == GLNN_USE_IMAGE || use == GLNN_USE_TEXTURE_UPDATE;
  return &hazards->histories[texture][name % GLNN_HISTORIES];
}

void glnn_hazards_expect(glnn_hazards *hazards, GLuint name, glnn_use use, bool shader_writes) {
  const glnn_history *history = history_of(hazards, name, use);
  uint64_t follows = shader_writes ? history->used : history->written;
  if (follows > hazards->barriers[use] || hazards->last_host_turn > hazards->barriers[use]) hazards->due |= bits[use];
}

void glnn_hazards_resolve(glnn_hazards *hazards) {
  if (hazards->due != 0) {
    glMemoryBarrier(hazards->due);
    for (int use = 0; use < GLNN_USE_COUNT; use++) {
      if (hazards->due & bits[use]) hazards->barriers[use] = hazards->now;
    }
    hazards->due = 0;
  }
  hazards->now++;
}

void glnn_hazards_record(glnn_hazards *hazards, GLuint name, glnn_use use, bool writes) {
  glnn_history *history = history_of(hazards, name, use);
  history->used = hazards->now;
  if (writes) history->written = hazards->last_write = hazards->now;
}

void glnn_hazards_await(glnn_hazards *hazards, GLuint name, glnn_use use) {
  glnn_hazards_expect(hazards, name, use, false);
  glnn_hazards_resolve(hazards);
}

void glnn_hazards_host_ran(glnn_hazards *hazards) { hazards->last_host_turn = ++hazards->now; }

void glnn_hazards_publish(glnn_hazards *hazards) {
  if (hazards->last_write <= hazards->published) return;
  hazards->published = hazards->now;
  hazards->due = GL_ALL_BARRIER_BITS;
  glnn_hazards_resolve(hazards);
}
