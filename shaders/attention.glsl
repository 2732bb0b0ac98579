// Attention for a processor, which has many registers and no use for shared memory. An invocation holds ${tile} rows of
// queries and ${slices} slices of their weighted values, and goes through the keys four at a time. A team takes turns at
// the keys, and joins its results at the end.
#include common/attention
uniform int members; // of a team: a constant would have the loops over them unrolled

#if teamed
shared vec4 team_sums[${team} * ${tile} * ${slices}];
shared vec2 team_totals[${team} * ${tile}];
#endif

void run(int id) {
  int member = id % ${team};
  id /= ${team};
  int first_slice = peel(id, value_parts) * ${slices};
  int first_row = peel(id, tiles) * ${tile};
  find_head(id);
  int offset = place_of_first_query();

  int places[${tile}];
  int mask_starts[${tile}];
  float largest[${tile}];
  float totals[${tile}];
  vec4 sums[${tile} * ${slices}];
  vec4 queries[${tile} * ${depth_slices}];
  unroll(i, ${tile}) {
    ivec2 query = query_of(first_row + i);
    places[i] = offset + query.x;
    int start = locate_queries(source_row(query));
#if masked
    mask_starts[i] = locate_mask(source_row(query));
#endif
    unroll(k, ${depth_slices}) { queries[i * ${depth_slices} + k] = fetch_queries(start, k); }
    largest[i] = LEAST_SCORE;
    totals[i] = 0.0;
    unroll(j, ${slices}) { sums[i * ${slices} + j] = vec4(0.0); }
  }

  ivec2 seen = seen_keys(places[0], places[${tile} - 1]);
  for (int first = seen.x + 4 * member; first < seen.y; first += 4 * ${team}) {
    int count = min(seen.y - first, 4);
    vec4 weights[${tile}];
    unroll(i, ${tile}) { weights[i] = vec4(0.0); }
    for (int key = 0; key < count; key++) {
      int start = keys_start + (first + key) * keys_step;
      vec4 products[${tile}];
      unroll(i, ${tile}) { products[i] = vec4(0.0); }
      unroll(k, ${depth_slices}) {
        vec4 features = fetch_keys(start, k);
        unroll(i, ${tile}) { products[i] += features * queries[i * ${depth_slices} + k]; }
      }
      unroll(i, ${tile}) { weights[i] = mix(weights[i], vec4(dot(products[i], vec4(1.0))), equal(LANES, ivec4(key))); }
    }

    unroll(i, ${tile}) {
      vec4 scores = scores_of(weights[i]);
#if masked
      scores = apply_mask(scores, vec4(fetch_mask(mask_starts[i], first >> 2)));
#endif
      scores = apply_window(scores, places[i] - first - LANES);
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
    finish(result_row(query_of(first_row + i)), slice, weighted_mean(sum, total));
  }
#else
  // One copy of the epilogue serves every query, since each turn moves the later ones up.
  for (int row = first_row; row < min(first_row + ${tile}, query_count * sharing); row++) {
    int result = result_row(query_of(row));
    unroll(j, ${slices}) { finish(result, min(first_slice + j, value_slices - 1), weighted_mean(sums[j], totals[0])); }
    unroll(i, ${waiting}) {
      totals[i] = totals[i + 1];
      unroll(j, ${slices}) { sums[i * ${slices} + j] = sums[(i + 1) * ${slices} + j]; }
    }
  }
#endif
}
