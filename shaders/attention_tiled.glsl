// Attention for a GPU. A group of 64 takes a tile of rows through the keys, a block at a time. It is made of teams of
// ${team}, which have ${rows} rows each; the lanes of a vector of scores are those rows. Each member scores ${keys} keys
// of the block, and the team shares their weights. Its members then sum ${slices} slices of the values each, ${across}
// side by side. If there are more members than that, they take turns at the keys, and add up their sums at the end.
#include common/attention
uniform int key_slices; // these two bound loops that must not be unrolled, or they would take every register
uniform int block_keys;
uniform int parts;         // the most groups that share a tile's keys: see attention_join.glsl
uniform int shortest_part; // in blocks

const int TEAMS = 64 / ${team};
const int BLOCK = ${team} * ${keys};
const int LAYERS = ${team} / ${across};
const int CHUNK = ${across} * ${slices_a_turn}; // slices of the keys or the values, for each pass over a block

#define LOCAL int(gl_LocalInvocationID.x)
#define MEMBER (LOCAL & (${team} - 1))
#define OWN_TEAM (TEAMS == 1 ? 0 : LOCAL / ${team})
#define LAYER (LAYERS == 1 ? 0 : MEMBER / ${across})
#define COLUMN (LOCAL & (${across} - 1))

// Where a key's run of vectors begins in shared memory. A gap after each member's keys keeps them in different banks.
#define RUN_OF(key, length) ((key) * (length) + int(uint(key) / ${keys}u))

shared vec4 weights[BLOCK * TEAMS + ${team}];
shared vec4 exchanged[64 * ${levels}];

int first_key; // of the block
int last_key;  // that any row sees: those after it may hold anything, so it is read in their place

void meet() {
  memoryBarrierShared();
  barrier();
}

// What is stored of a lane that is no row is a constant, so that nothing computes it.
vec4 without_spare_rows(vec4 lanes) { return mix(vec4(0.0), lanes, lessThan(LANES, ivec4(${rows}))); }

// Combines a vector across the team, ${radix} members at a time.
#define ACROSS_TEAM(name, combination) vec4 name(vec4 total) { \
  unroll(level, ${levels}) { \
    const int spacing = level == 0 ? 1 : ${radix}; \
    exchanged[64 * level + LOCAL] = without_spare_rows(total); \
    meet(); \
    int first = 64 * level + (LOCAL & ~((${radix} - 1) * spacing)); \
    total = exchanged[first]; \
    unroll(other, ${radix}) { \
      vec4 next = exchanged[first + other * spacing]; \
      if (other > 0) total = combination; \
    } \
  } \
  return total; \
}
ACROSS_TEAM(team_max, max(total, next))
ACROSS_TEAM(team_sum, total + next)

vec4 key_slice(int key, int slice) { return fetch_keys(keys_start + min(first_key + key, last_key) * keys_step, slice); }

vec4 value_slice(int key, int slice) {
  return fetch_values(values_start + min(first_key + key, last_key) * values_step, min(slice, value_slices - 1));
}

#if staged
shared vec4 staged[BLOCK * CHUNK + ${team}];

// The group copies a chunk of the block in whole cache lines, and issues all of its loads before it waits for one.
#define STAGE(load, slice) { \
  vec4 copies[${copies}]; \
  unroll(n, ${copies}) { copies[n] = load(n * (64 / CHUNK) + LOCAL / CHUNK, slice); } \
  meet(); \
  unroll(n, ${copies}) { staged[RUN_OF(n * (64 / CHUNK) + LOCAL / CHUNK, CHUNK) + (LOCAL & (CHUNK - 1))] = copies[n]; } \
  meet(); \
}
#endif

ivec4 query_starts;
vec4 scores[${keys}];
vec4 sums[${rows} * ${slices}];

// Adds some slices of the queries, times those of the member's keys. A staged chunk begins at `chunk`.
void add_products(int chunk, int limit) {
  for (int slice = chunk; slice < limit; slice += ${depth_a_turn}) {
    unroll(k, ${depth_a_turn}) {
      vec4 keys[${keys}];
      unroll(j, ${keys}) {
#if staged
        keys[j] = staged[MEMBER * (${keys} * CHUNK + 1) + (slice - chunk) + (j * CHUNK + k)];
#else
        keys[j] = key_slice(MEMBER * ${keys} + j, slice + k);
#endif
      }
      unroll(i, ${rows}) {
        vec4 query = fetch_queries(query_starts[i], slice + k);
        unroll(j, ${keys}) { unroll(lane, 4) { scores[j][i] += query[lane] * keys[j][lane]; } }
      }
    }
  }
}

void multiply_block() {
  unroll(j, ${keys}) { scores[j] = vec4(0.0); }
#if staged
  for (int chunk = 0; chunk < key_slices; chunk += CHUNK) {
    STAGE(key_slice, min(chunk + (LOCAL & (CHUNK - 1)), key_slices - 1))
    add_products(chunk, min(chunk + CHUNK, key_slices));
  }
#else
  add_products(0, key_slices);
#endif
}

void add_values(int first_slice) {
#if !staged
  meet();
#endif
  unroll(pass, ${passes}) {
    int chunk = first_slice + pass * CHUNK;
#if staged
    STAGE(value_slice, chunk + (LOCAL & (CHUNK - 1)))
#endif
    for (int turn = 0; turn < block_keys; turn += ${keys_a_turn} * LAYERS) {
      int key = turn + LAYER;
      unroll(n, ${keys_a_turn}) {
        vec4 weight = weights[RUN_OF(key, TEAMS) + OWN_TEAM + RUN_OF(n * LAYERS, TEAMS)];
        unroll(j, ${slices_a_turn}) {
#if staged
          vec4 features = staged[RUN_OF(key, CHUNK) + COLUMN + (RUN_OF(n, CHUNK) + j * ${across})];
#else
          vec4 features = value_slice(key + n * LAYERS, chunk + j * ${across} + COLUMN);
#endif
          unroll(i, ${rows}) { sums[i * ${slices} + pass * ${slices_a_turn} + j] += features * weight[i]; }
        }
      }
    }
  }
}

int part;
int busy_parts;

void finish_slice(int row, int slice, vec4 sum, float largest, float total) {
  int result = result_row(query_of(row));
  slice = min(slice, value_slices - 1);
#if split
  finish(result * parts + part, slice, sum);
  if (slice == 0) finish(result * parts + part, value_slices, vec4(largest, total, busy_parts, 0.0));
#else
  finish(result, slice, weighted_mean(sum, total));
#endif
}

#if layered
shared vec4 layer_sums[64 * ${rows}];
#endif

void finish_rows(int first_row, int slice, vec4 largest, vec4 totals) {
#if layered
  unroll(i, ${rows}) { layer_sums[64 * i + LOCAL] = sums[i]; }
  meet();
  for (int i = LAYER; i < ${rows}; i += LAYERS) {
    vec4 sum = vec4(0.0);
    unroll(layer, ${layers}) { sum += layer_sums[64 * i + OWN_TEAM * ${team} + COLUMN + layer * ${across}]; }
    finish_slice(first_row + i, slice, sum, largest[i], totals[i]);
  }
#else
  unroll(i, ${rows}) {
    unroll(j, ${slices}) {
      finish_slice(first_row + i, slice + j * ${across}, sums[i * ${slices} + j], largest[i], totals[i]);
    }
  }
#endif
}

void run(int id) {
  id = first_in_group >> 6;
  int first_slice = peel(id, value_parts) * ${across} * ${slices};
  int tile_row = peel(id, tiles) * TEAMS * ${rows};
#if split
  part = peel(id, parts);
#else
  part = 0;
#endif
  find_head(id);
  int offset = place_of_first_query();
  ivec2 seen = seen_keys(offset + query_of(tile_row).x, offset + query_of(tile_row + TEAMS * ${rows} - 1).x);
  last_key = seen.y - 1;
#if split
  // Only now is it known how much of a cache is in use. A short context leaves the later parts nothing to do.
  int longest_rest = max(seen.y - seen.x - 1, 0);
  peel(longest_rest, shortest_part * BLOCK);
  busy_parts = min(longest_rest + 1, parts);
  if (part >= busy_parts) return;
#else
  busy_parts = 1;
#endif

  int first_row = tile_row + OWN_TEAM * ${rows};
  ivec4 places = ivec4(0);
  ivec4 mask_starts;
  unroll(i, ${rows}) {
    ivec2 query = query_of(first_row + i);
    places[i] = offset + query.x;
    query_starts[i] = locate_queries(source_row(query));
#if masked
    mask_starts[i] = locate_mask(source_row(query));
#endif
    unroll(j, ${slices}) { sums[i * ${slices} + j] = vec4(0.0); }
  }

  vec4 largest = vec4(LEAST_SCORE);
  vec4 totals = vec4(0.0);
  for (first_key = seen.x + part * BLOCK; first_key <= last_key; first_key += busy_parts * BLOCK) {
    multiply_block();
    int own_key = first_key + MEMBER * ${keys};
#if masked
    vec4 masks[4];
    unroll(i, 4) { masks[i] = i < ${rows} ? vec4(fetch_mask(mask_starts[i], min(own_key, last_key) >> 2)) : masks[0]; }
#endif
    vec4 top = largest;
    unroll(j, ${keys}) {
      scores[j] = scores_of(scores[j]);
#if masked
      int lane = (MEMBER * ${keys} & 3) + j;
      scores[j] = apply_mask(scores[j], vec4(masks[0][lane], masks[1][lane], masks[2][lane], masks[3][lane]));
#endif
      scores[j] = mix(vec4(-INFINITY), apply_window(scores[j], places - own_key - j), bvec4(own_key + j <= last_key));
      top = max(top, scores[j]);
    }
    top = team_max(top);

    vec4 shrink = exp(largest - top);
    largest = top;
    totals *= shrink;
    unroll(i, ${rows}) { unroll(j, ${slices}) { sums[i * ${slices} + j] *= shrink[i]; } }
    unroll(j, ${keys}) {
      vec4 weight = exp(scores[j] - top);
      totals += weight;
      weights[MEMBER * (${keys} * TEAMS + 1) + OWN_TEAM + j * TEAMS] = without_spare_rows(weight);
    }
    add_values(first_slice);
  }
  finish_rows(first_row, first_slice + COLUMN, largest, team_sum(totals));
}
