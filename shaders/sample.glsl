// Draws an index from each row of logits: the largest, after noise is added to each. Nothing is sorted: top-k and top-p
// are each a threshold, which a team finds by a search. Given a summary from sample_runs.glsl, the team first finds
// the few runs that can hold the answer, and reads only those.
#include common/team
#include common/logits

TEAM_COMBINE(team_sum, total + next)
TEAM_COMBINE(team_best, BETTER(next, total))

int member;
int row;
float top_k;
float top_p;
float min_p;
float largest;
int slice_count; // that the team goes through

#define EACH(at, count) for (int at = member; at < (count); at += ${team})

// Whole numbers in the order of the floats. The two zeros tie.
uvec4 ranks_of(vec4 logits) {
  ivec4 bits = floatBitsToInt(logits);
  return uvec4(mix(bits ^ ~0x7fffffff, -bits, lessThan(bits, ivec4(0))));
}

uint rank_of(float logit) { return ranks_of(vec4(logit)).x; }

#if summarised
#include common/summary
shared int kept_runs[${most_runs}];
shared int kept_counts[${team}];

vec4 summary_at(int part, int run) { return load_summary(SUMMARY_ROWS * row + part, run); }

int slice_at(int at) {
  int turn = peel(at, run_length);
  return kept_runs[at] + turn * runs;
}
#else
int slice_at(int at) { return at; }
#endif

// For each of four ranks: how many logits have at least that rank, or else their weight. A rough measure counts only
// the largest of each run, so it is never too large.
vec4 measure(uvec4 least, bool weighed, bool rough) {
  vec4 total = vec4(0.0);
#if summarised
  EACH(at, rough ? runs : slice_count) {
    vec4 logits = rough ? summary_at(LARGEST, at) : logits_at(slice_at(at));
#else
  EACH(at, slice_count) {
    vec4 logits = logits_at(at);
#endif
    uvec4 ranks = ranks_of(logits);
    vec4 weights = weighed ? weights_of(logits, vec4(largest)) : vec4(1.0);
    unroll(lane, 4) { total += mix(vec4(0.0), vec4(weights[lane]), greaterThanEqual(uvec4(ranks[lane]), least)); }
  }
  return team_sum(member, total);
}

// The highest rank from `low` up at which the measure is still `wanted`. Each turn keeps a fifth of the interval.
uint threshold(uint low, float wanted, bool weighed, bool rough) {
  uint high = rank_of(largest);
  while (low < high) {
    uvec4 ranks = low + min(((high - low) / 5u + 1u) * uvec4(LANES + 1), high - low);
    vec4 found = measure(ranks, weighed, rough);
    unroll(lane, 4) {
      low = found[lane] >= wanted ? max(low, ranks[lane]) : low;
      high = found[lane] > wanted ? high : min(high, ranks[lane] - uint(found[lane] != wanted));
    }
  }
  return low;
}

// The largest score and its index, among the logits of at least a rank.
vec2 best(uint least, bool noisy) {
  vec4 found = NO_SCORE;
  EACH(at, slice_count) {
    int slice = slice_at(at);
    vec4 logits = logits_at(slice);
    vec4 scores = logits;
    if (noisy) scores += noise_at(slice);
    scores = mix(vec4(-INFINITY), scores, greaterThanEqual(ranks_of(logits), uvec4(least)));
    found = best_of(found, scores, slice);
  }
  return team_best(member, found).xy;
}

uint rank_of_min_p() { return min_p > 0.0 ? rank_of(largest + temperature * min(log(min_p), 0.0)) : 0u; }

#if summarised
float largest_logit() {
  vec4 found = NO_SCORE;
  EACH(run, runs) found = best_of(found, summary_at(LARGEST, run), run);
  return team_best(member, found).x;
}

float total_weight() {
  vec4 total = vec4(0.0);
  EACH(run, runs) total += summary_at(WEIGHTS, run) * weights_of(summary_at(LARGEST, run), vec4(largest));
  return dot(team_sum(member, total), vec4(1.0));
}

// Lists the runs that reach a rank. Their order is fixed, so that sums repeat exactly.
void keep_runs(uint least) {
  uint kept = 0u; // a bit for each of the member's runs
  int count = 0;
  EACH(run, runs) {
    bool reaches = any(greaterThanEqual(ranks_of(summary_at(LARGEST, run)), uvec4(least)));
    kept |= uint(reaches) << (run / ${team});
    count += int(reaches);
  }
  kept_counts[member] = count;
  memoryBarrierShared();
  barrier();
  int place = 0;
  int total = 0;
  for (int other = 0; other < min(runs, ${team}); other++) {
    place = other == member ? total : place;
    total += kept_counts[other];
  }
  for (int run = member; kept != 0u; run += ${team}) {
    if ((kept & 1u) != 0u) kept_runs[place++] = run;
    kept >>= 1;
  }
  slice_count = total * run_length;
  memoryBarrierShared();
  barrier();
}

vec4 settings_at(int slice) { return summary_at(slice, runs); }

float weight_of_top_k(uint least) { return top_k > 0.0 ? measure(uvec4(least), true, false).x : total_weight(); }

// Chooses the slices to go through, and gives a rank below which the limits keep nothing.
uint begin_search() {
  largest = largest_logit();
  bool has_top_k = top_k > 0.0;
  uint least = has_top_k ? 0u : rank_of_min_p();
  if (has_top_k || top_p < 1.0) least = threshold(least, has_top_k ? top_k : top_p * total_weight(), !has_top_k, true);
  keep_runs(least);
  return least;
}

float draw_from_all() {
  vec4 found = NO_SCORE;
  EACH(run, runs) {
    vec4 own = summary_at(DRAWN, run);
    found = BETTER(own, found);
  }
  return team_best(member, found).y;
}
#else
vec4 settings_at(int slice) { return load_settings(0, slice); }

float weight_of_top_k(uint least) { return measure(uvec4(least), true, false).x; }

uint begin_search() {
  largest = best(0u, false).x;
  return 0u;
}

float draw_from_all() { return best(0u, temperature > 0.0).y; }
#endif

void run(int id) {
  member = id % ${team};
  row = first_in_group / ${team};
  vec4 settings = settings_at(0);
  begin_row(row, settings.x, settings_at(1).x);
  top_k = settings.y;
  top_p = settings.z;
  min_p = settings.w;
  slice_count = (channels + 3) >> 2;

  float chosen;
  if (temperature > 0.0 && (top_k > 0.0 || top_p < 1.0 || min_p > 0.0)) {
    uint least = begin_search();
    if (top_k > 0.0) least = threshold(least, top_k, false, false);
    if (top_p < 1.0) least = threshold(least, top_p * weight_of_top_k(least), true, false);
    chosen = best(max(least, rank_of_min_p()), true).y;
  } else {
    chosen = draw_from_all();
  }
  if (member == 0) finish(row, 0, vec4(chosen));
}
