// Draws an index from each row of logits: the largest, after noise is added to each. Nothing is sorted: top-k and top-p
// are each a threshold, which a team finds by a search. Given a summary from sample_runs.glsl, the team first finds
// the few runs that can hold the answer, and reads only those.
#include common/team
#include common/logits

TEAM_COMBINE(team_sum, total + next)
// By x, and among equals by the smaller y.
#define BETTER(a, b) (a.x > b.x || a.x == b.x && a.y < b.y ? a : b)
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
  vec2 found = vec2(-INFINITY, 0.0);
  EACH(at, slice_count) {
    int slice = slice_at(at);
    vec4 logits = logits_at(slice);
    vec4 scores = logits;
    if (noisy) scores += noise_at(slice);
    scores = mix(vec4(-INFINITY), scores, greaterThanEqual(ranks_of(logits), uvec4(least)));
    unroll(lane, 4) {
      vec2 own = vec2(scores[lane], 4 * slice + lane);
      found = BETTER(own, found);
    }
  }
  return team_best(member, vec4(found, 0.0, 0.0)).xy;
}

uint rank_of_min_p() { return min_p > 0.0 ? rank_of(largest + temperature * min(log(min_p), 0.0)) : 0u; }

#if summarised
float largest_in(int part) {
  vec4 top = vec4(-INFINITY);
  EACH(run, runs) top = max(top, summary_at(part, run));
  return team_best(member, vec4(max(max(top.x, top.y), max(top.z, top.w)), 0.0, 0.0, 0.0)).x;
}

float total_weight() {
  vec4 total = vec4(0.0);
  EACH(run, runs) total += summary_at(WEIGHTS, run) * weights_of(summary_at(LARGEST, run), vec4(largest));
  return dot(team_sum(member, total), vec4(1.0));
}

// Lists the runs in which a part of the summary reaches a rank. Their order is fixed, so that sums repeat exactly.
void keep_runs(int part, uint least) {
  uint kept = 0u; // a bit for each of the member's runs
  int count = 0;
  EACH(run, runs) {
    bool reaches = any(greaterThanEqual(ranks_of(summary_at(part, run)), uvec4(least)));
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

// Chooses the slices to go through, and gives a rank below which the limits keep nothing. Without limits, those are
// the slices of the run with the best score.
uint begin_search(bool is_limited) {
  int part = is_limited ? LARGEST : SCORES;
  largest = largest_in(part);
  uint least = 0u;
  if (is_limited) {
    bool has_top_k = top_k > 0.0;
    if (!has_top_k) least = rank_of_min_p();
    if (has_top_k || top_p < 1.0) least = threshold(least, has_top_k ? top_k : top_p * total_weight(), !has_top_k, true);
  }
  keep_runs(part, is_limited ? least : rank_of(largest));
  return least;
}
#else
vec4 settings_at(int slice) { return load_settings(0, slice); }

float weight_of_top_k(uint least) { return measure(uvec4(least), true, false).x; }

uint begin_search(bool is_limited) {
  slice_count = (channels + 3) >> 2;
  if (is_limited) largest = best(0u, false).x;
  return 0u;
}
#endif

void run(int id) {
  member = id % ${team};
  row = first_in_group / ${team};
  vec4 settings = settings_at(0);
  begin_row(row, settings.x, settings_at(1).x);
  top_k = settings.y;
  top_p = settings.z;
  min_p = settings.w;
  bool is_random = temperature > 0.0;
  bool is_limited = is_random && (top_k > 0.0 || top_p < 1.0 || min_p > 0.0);

  uint least = begin_search(is_limited);
  if (is_limited) {
    if (top_k > 0.0) least = threshold(least, top_k, false, false);
    if (top_p < 1.0) least = threshold(least, top_p * weight_of_top_k(least), true, false);
    least = max(least, rank_of_min_p());
  }
  float chosen = best(least, is_random).y;
  if (member == 0) finish(row, 0, vec4(chosen));
}
