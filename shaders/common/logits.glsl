// A row of logits, and the noise that makes the largest of them a draw from their softmax.
uniform int channels;

const float LEAST_LOGIT = -3e38;

int logits_start;
float temperature;
uint seed;

vec4 logits_at(int slice) {
  vec4 logits = fetch_logits(logits_start, min(slice, (channels - 1) >> 2));
  return mix(vec4(-INFINITY), logits, lessThan(4 * slice + LANES, ivec4(channels)));
}

uvec4 scramble(uvec4 bits) {
  bits = (bits ^ (bits >> 16)) * 0x7feb352du;
  bits = (bits ^ (bits >> 15)) * 0x846ca68bu;
  return bits ^ (bits >> 16);
}

void begin_row(int row, float given_temperature, float given_seed) {
  logits_start = locate_logits(row);
  temperature = given_temperature;
  seed = scramble(scramble(uvec4(floatBitsToUint(given_seed))) + uint(row)).x;
}

// Gumbel's, which depends only on the seed and the place.
vec4 noise_at(int slice) {
  uvec4 bits = scramble(scramble(uvec4(4 * slice + LANES) + seed) ^ seed);
  vec4 chance = (vec4(bits >> 9) + 0.5) / 8388608.0;
  return -temperature * log(max(-guarded_log(chance), 5e-8)); // the winners are near 1, where GLSL's log is coarse
}

// Of two scores with their indices. Among equals, the first is the better.
#define BETTER(a, b) (a.x > b.x || a.x == b.x && a.y < b.y ? a : b)
#define NO_SCORE vec4(-INFINITY, 0.0, 0.0, 0.0)

vec4 best_of(vec4 found, vec4 scores, int slice) {
  unroll(lane, 4) {
    vec2 own = vec2(scores[lane], 4 * slice + lane);
    found.xy = BETTER(own, found.xy);
  }
  return found;
}

vec4 weights_of(vec4 logits, vec4 largest) { return exp((logits - largest) / temperature); }
