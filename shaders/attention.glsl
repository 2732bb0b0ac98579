// Attention that never stores its scores. An invocation takes ${tile} queries that share a head of the keys, and goes
// through the keys four at a time. For each query it keeps the largest score so far, the sum of the weights relative
// to that, and ${slices} slices of the weighted values. A team takes turns at the keys, and joins its results at the end.
uniform int query_count;
uniform int key_count;
uniform int key_heads;
uniform int sharing;      // query heads for each of those
uniform int tiles;        // for each head of the keys
uniform int key_slices;   // these two bound loops that must not be unrolled, or they would take every register
uniform int members;      // of a team
uniform int value_slices;
uniform int value_parts;
uniform int first_place;  // of the first query among the keys, from 0
uniform int window;
uniform float scale;
uniform float softcap;

const float LEAST_SCORE = -3e38;
const float LEAST_TOTAL = 1e-30; // so that a query with no key gives zeros

#if teamed
shared vec4 team_sums[${team} * ${tile} * ${slices}];
shared vec2 team_totals[${team} * ${tile}];
#endif

// The query and the head that one of a key head's rows stands for.
ivec2 query_of(int row, int key_head) {
  row = min(row, query_count * sharing - 1);
  int head = key_head * sharing + peel(row, sharing);
  return ivec2(row, head);
}

int result_row(int batch, ivec2 query) { return (batch * query_count + query.x) * key_heads * sharing + query.y; }

void run(int id) {
  int member = id % ${team};
  id /= ${team};
  int first_slice = peel(id, value_parts) * ${slices};
  int first_row = peel(id, tiles) * ${tile};
  int keys_start = locate_keys(id * key_count);
  int keys_step = locate_keys(id * key_count + 1) - keys_start;
  int values_start = locate_values(id * key_count);
  int values_step = locate_values(id * key_count + 1) - values_start;
  int key_head = peel(id, key_heads);
  int batch = id;
#if positioned
  int offset = clamp(load_position(0, 0).x - 1, -query_count, 1 << 30);
#else
  int offset = first_place;
#endif

  int places[${tile}];
  int query_starts[${tile}];
  int mask_starts[${tile}];
  float largest[${tile}];
  float totals[${tile}];
  vec4 sums[${tile} * ${slices}];
#if held
  vec4 held_queries[${tile} * ${depth_slices}];
#endif
  unroll(i, ${tile}) {
    ivec2 query = query_of(first_row + i, key_head);
    int row = (batch * key_heads * sharing + query.y) * query_count + query.x;
    places[i] = offset + query.x;
    query_starts[i] = locate_queries(row);
#if masked
    mask_starts[i] = locate_mask(row);
#endif
#if held
    unroll(k, ${depth_slices}) { held_queries[i * ${depth_slices} + k] = fetch_queries(query_starts[i], k); }
#endif
    largest[i] = LEAST_SCORE;
    totals[i] = 0.0;
    unroll(j, ${slices}) { sums[i * ${slices} + j] = vec4(0.0); }
  }

#if causal
  int earliest = max(places[0] - window + 1, 0) & ~3;
  int limit = min(places[${tile} - 1] + 1, key_count);
#else
  int earliest = 0;
  int limit = key_count;
#endif
  for (int first = earliest + 4 * member; first < limit; first += 4 * ${team}) {
    int count = min(limit - first, 4);
    vec4 weights[${tile}];
    unroll(i, ${tile}) { weights[i] = vec4(0.0); }
    for (int key = 0; key < count; key++) {
      int start = keys_start + (first + key) * keys_step;
      vec4 products[${tile}];
      unroll(i, ${tile}) { products[i] = vec4(0.0); }
#if held
      unroll(k, ${depth_slices}) {
        vec4 features = fetch_keys(start, k);
        unroll(i, ${tile}) { products[i] += features * held_queries[i * ${depth_slices} + k]; }
      }
#else
      for (int slice = 0; slice < key_slices; slice += ${slices_a_turn}) {
        unroll(k, ${slices_a_turn}) { products[0] += fetch_keys(start, slice + k) * fetch_queries(query_starts[0], slice + k); }
      }
#endif
      unroll(i, ${tile}) { weights[i] = mix(weights[i], vec4(dot(products[i], vec4(1.0))), equal(LANES, ivec4(key))); }
    }

    unroll(i, ${tile}) {
      vec4 scores = weights[i] * scale;
#if capped
      scores = softcap * (1.0 - 2.0 / (exp(clamp(2.0 * scores / softcap, -40.0, 40.0)) + 1.0));
#endif
#if boolean_mask
      scores = mix(vec4(-INFINITY), scores, bvec4(fetch_mask(mask_starts[i], first >> 2)));
#elif masked
      scores += fetch_mask(mask_starts[i], first >> 2);
#endif
#if causal
      uvec4 ages = uvec4(places[i] - first - LANES);
      scores = mix(vec4(-INFINITY), scores, lessThan(ages, uvec4(window)));
#endif
      scores = mix(vec4(-INFINITY), scores, lessThan(LANES, ivec4(count)));
      float top = max(largest[i], max(max(scores.x, scores.y), max(scores.z, scores.w)));
      float shrink = exp(largest[i] - top);
      weights[i] = exp(scores - top);
      largest[i] = top;
      totals[i] = totals[i] * shrink + dot(weights[i], vec4(1.0));
      unroll(j, ${slices}) { sums[i * ${slices} + j] *= shrink; }
    }

    for (int key = 0; key < count; key++) {
      int start = values_start + (first + key) * values_step;
      unroll(j, ${slices}) {
        vec4 features = fetch_values(start, min(first_slice + j, value_slices - 1));
        unroll(i, ${tile}) { sums[i * ${slices} + j] += features * weights[i].x; }
      }
      unroll(i, ${tile}) { weights[i] = weights[i].yzwx; }
    }
  }

#if teamed
  unroll(i, ${tile}) {
    team_totals[i * ${team} + member] = vec2(largest[i], totals[i]);
    unroll(j, ${slices}) { team_sums[(i * ${slices} + j) * ${team} + member] = sums[i * ${slices} + j]; }
  }
  memoryBarrierShared();
  barrier();
  for (int at = member; at < ${tile} * ${slices}; at += ${team}) {
    int i = at / ${slices};
    float top = LEAST_SCORE;
    for (int other = 0; other < members; other++) top = max(top, team_totals[i * ${team} + other].x);
    float total = 0.0;
    vec4 sum = vec4(0.0);
    for (int other = 0; other < members; other++) {
      vec2 part = team_totals[i * ${team} + other];
      float shrink = exp(part.x - top);
      total += part.y * shrink;
      sum += team_sums[at * ${team} + other] * shrink;
    }
    int slice = min(first_slice + at % ${slices}, value_slices - 1);
    finish(result_row(batch, query_of(first_row + i, key_head)), slice, sum / max(total, LEAST_TOTAL));
  }
#else
  // One copy of the epilogue serves every query, since each turn moves the later ones up.
  for (int row = first_row; row < min(first_row + ${tile}, query_count * sharing); row++) {
    int result = result_row(batch, query_of(row, key_head));
    float share = 1.0 / max(totals[0], LEAST_TOTAL);
    unroll(j, ${slices}) { finish(result, min(first_slice + j, value_slices - 1), sums[j] * share); }
    unroll(i, ${waiting}) {
      totals[i] = totals[i + 1];
      unroll(j, ${slices}) { sums[i * ${slices} + j] = sums[(i + 1) * ${slices} + j]; }
    }
  }
#endif
}
