// Sums up a long row of logits for sample.glsl, with an invocation for each run of its slices. A run's slices lie `runs`
// apart, and its lanes are kept apart, so that likely tokens with neighbouring ids do not hide each other.
#include common/logits
#include common/summary

vec4 draw_from(vec4 drawn, vec4 logits, int slice) {
  if (temperature > 0.0) logits += noise_at(slice);
  return best_of(drawn, logits, slice);
}

void run(int id) {
  int own = peel(id, runs);
  vec4 settings = load_settings(0, 0);
  vec4 more_settings = load_settings(0, 1);
  begin_row(id, settings.x, more_settings.x);
  if (own == 0) {
    finish(SUMMARY_ROWS * id, runs, settings);
    finish(SUMMARY_ROWS * id + 1, runs, more_settings);
  }

  vec4 largest = vec4(-INFINITY);
  vec4 weights = vec4(0.0);
  vec4 drawn = NO_SCORE;
  for (int turn = 0; turn < run_length; turn += 2) {
    ivec2 slices = own + (turn + LANES.xy) * runs;
    vec4 first = logits_at(slices.x);
    vec4 second = logits_at(slices.y);
    vec4 earlier = largest;
    largest = max(largest, max(first, second));
    if (temperature > 0.0) {
      vec4 top = max(largest, LEAST_LOGIT);
      weights = weights * weights_of(earlier, top) + weights_of(first, top) + weights_of(second, top);
    }
    drawn = draw_from(drawn, first, slices.x);
    drawn = draw_from(drawn, second, slices.y);
  }
  finish(SUMMARY_ROWS * id + LARGEST, own, largest);
  finish(SUMMARY_ROWS * id + WEIGHTS, own, weights);
  finish(SUMMARY_ROWS * id + DRAWN, own, drawn);
}
