// Sums up a long row of logits for sample.glsl, with an invocation for each run of its slices. A run's slices lie `runs`
// apart, and its lanes are kept apart, so that likely tokens with neighbouring ids do not hide each other.
#include common/logits
#include common/summary

void run(int id) {
  int own = peel(id, runs);
  vec4 settings = load_settings(0, 0);
  vec4 more_settings = load_settings(0, 1);
  begin_row(id, settings.x, more_settings.x);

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
      first += noise_at(slices.x);
      second += noise_at(slices.y);
    }
    drawn = best_of(best_of(drawn, first, slices.x), second, slices.y);
  }
  finish(SUMMARY_ROWS * id + LARGEST, own, largest);
  finish(SUMMARY_ROWS * id + WEIGHTS, own, weights);
  finish(SUMMARY_ROWS * id + DRAWN, own, drawn);
  if (own == 0) {
    finish(SUMMARY_ROWS * id, runs, settings);
    finish(SUMMARY_ROWS * id + 1, runs, more_settings);
  }
}
