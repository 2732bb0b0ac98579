#include "gl/batch.h"

#include <math.h>

bool glnn_batch_set_load(glnn_dispatch *dispatch, double load, const char *offset, glnn_error *error) {
  const glnn_uniform *uniform = NULL;
  if (!(load >= 0 && load < INFINITY)) return glnn_fail(error, "a load must be finite and at least 0");
  if (offset != NULL && !glnn_program_find_uniform(dispatch->program, offset, &uniform, error)) return false;
  if (uniform != NULL && (uniform->words != 1 || uniform->type->scalar != GLNN_GLSL_INT))
    return glnn_fail(error, "only an int can be an offset, and '%.80s' is not one", offset);
  if (uniform != NULL && !dispatch->has_value[uniform - dispatch->program->uniforms])
    glnn_dispatch_set(dispatch, uniform, dispatch->program->defaults + uniform->first);
  dispatch->load = load;
  dispatch->offset = uniform;
  return true;
}

static void flush(glnn_context *context) {
  glnn_context_flush(context);
  context->batch_load = 0;
}

static uint64_t count_groups(const glnn_dispatch *dispatch) {
  return (uint64_t)dispatch->groups[0] * dispatch->groups[1] * dispatch->groups[2];
}

static void move_offset(const glnn_dispatch *dispatch, int64_t groups) {
  dispatch->values[dispatch->offset->first].natural += (GLuint)(groups * dispatch->program->group_size[0]);
}

/* Makes the piece as many of the groups that are left as fit in a batch, and at least one. */
static void cut(glnn_pieces *pieces, uint64_t left) {
  double most = fmin((double)left, pieces->whole->object.context->features.limits.groups[0]);
  pieces->piece.groups[0] = (GLuint)fmax(fmin(1 / pieces->whole->load, most), 1);
  pieces->piece.groups[1] = 1;
  pieces->piece.groups[2] = 1;
}

bool glnn_batch_next(glnn_pieces *pieces) {
  const glnn_dispatch *whole = pieces->whole;
  glnn_context *context = whole->object.context;
  uint64_t total = count_groups(whole);
  bool is_cut = whole->offset != NULL && whole->load * (double)total > 1;
  if (pieces->groups_done > 0) {
    if (context->features.quirks.flush_each_dispatch) flush(context);
    if (is_cut) move_offset(whole, (int64_t)count_groups(&pieces->piece));
  }
  if (pieces->groups_done == total) {
    if (is_cut) move_offset(whole, -(int64_t)total);
    return false;
  }

  pieces->piece = *whole;
  if (is_cut) cut(pieces, total - pieces->groups_done);
  pieces->groups_done += count_groups(&pieces->piece);
  double load = whole->load * (double)count_groups(&pieces->piece);
  if (context->batch_load > 0 && context->batch_load + load > 1) flush(context);
  context->batch_load += load;
  return true;
}
