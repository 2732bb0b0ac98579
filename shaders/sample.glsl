// Draws an index from each row of logits, in one dispatch. Nothing is sorted: top-k and top-p are each a threshold,
// which a team finds by a search. The draw is the largest logit after Gumbel noise is added to each.
#include common/team
uniform int channels;

TEAM_COMBINE(team_sum, total + next)
// By x, and among equals by the smaller y.
TEAM_COMBINE(team_best, next.x > total.x || next.x == total.x && next.y < total.y ? next : total)

int member;
int start;
float largest;
float temperature;

#define EACH_SLICE for (int slice = member; 4 * slice < channels; slice += ${team})

vec4 logits_at(int slice) {
  return mix(vec4(-INFINITY), fetch_logits(start, slice), lessThan(4 * slice + LANES, ivec4(channels)));
}

// Whole numbers in the order of the floats.
uvec4 ranks_of(vec4 logits) {
  ivec4 bits = floatBitsToInt(logits);
  return uvec4(bits) ^ (uvec4(bits >> 31) | 0x80000000u);
}

// For each of four ranks: how many logits have at least that rank, or else their weight.
vec4 measure(uvec4 least, bool weighed) {
  vec4 total = vec4(0.0);
  EACH_SLICE {
    vec4 logits = logits_at(slice);
    uvec4 ranks = ranks_of(logits);
    vec4 weights = weighed ? exp((logits - largest) / temperature) : vec4(1.0);
    unroll(lane, 4) { total += mix(vec4(0.0), vec4(weights[lane]), greaterThanEqual(uvec4(ranks[lane]), least)); }
  }
  return team_sum(member, total);
}

// The highest rank from `low` up at which the measure is still `wanted`. Each turn keeps a fifth of the interval.
uint threshold(uint low, float wanted, bool weighed) {
  uint high = ranks_of(vec4(largest)).x;
  while (low < high) {
    uvec4 ranks = low + min(((high - low) / 5u + 1u) * uvec4(LANES + 1), high - low);
    vec4 found = measure(ranks, weighed);
    unroll(lane, 4) {
      low = found[lane] >= wanted ? max(low, ranks[lane]) : low;
      high = found[lane] > wanted ? high : min(high, ranks[lane] - uint(found[lane] != wanted));
    }
  }
  return low;
}

uvec4 scramble(uvec4 bits) {
  bits = (bits ^ (bits >> 16)) * 0x7feb352du;
  bits = (bits ^ (bits >> 15)) * 0x846ca68bu;
  return bits ^ (bits >> 16);
}

// The largest score and its index, among the logits of at least a rank.
vec2 best(uint least, float noise, uint seed) {
  vec4 found = vec4(-INFINITY, 0.0, 0.0, 0.0);
  EACH_SLICE {
    vec4 logits = logits_at(slice);
    vec4 scores = logits;
    if (noise > 0.0) {
      uvec4 bits = scramble(scramble(uvec4(4 * slice + LANES) + seed) ^ seed);
      vec4 chance = (vec4(bits >> 9) + 0.5) / 8388608.0;
      scores -= noise * log(max(-guarded_log(chance), 5e-8)); // the winners are near 1, where GLSL's log is coarse
    }
    scores = mix(vec4(-INFINITY), scores, greaterThanEqual(ranks_of(logits), uvec4(least)));
    unroll(lane, 4) { found.xy = scores[lane] > found.x ? vec2(scores[lane], 4 * slice + lane) : found.xy; }
  }
  return team_best(member, found).xy;
}

void run(int id) {
  member = id % ${team};
  int row = id / ${team};
  start = locate_logits(row);
  vec4 settings = load_settings(0, 0);
  temperature = settings.x;
  float top_k = settings.y;
  float top_p = settings.z;
  float min_p = settings.w;

  vec2 chosen = best(0u, 0.0, 0u);
  largest = chosen.x;
  if (temperature > 0.0) {
    uint least = 0u;
    if (top_k > 0.0) least = threshold(least, top_k, false);
    if (top_p < 1.0) least = threshold(least, top_p * measure(uvec4(least), true).x, true);
    if (min_p > 0.0) least = max(least, ranks_of(vec4(largest + temperature * min(log(min_p), 0.0))).x);
    uint seed = scramble(scramble(uvec4(floatBitsToUint(load_settings(0, 1).x))) + uint(row)).x;
    chosen = best(least, temperature, seed);
  }
  if (member == 0) finish(row, 0, vec4(chosen.y));
}
