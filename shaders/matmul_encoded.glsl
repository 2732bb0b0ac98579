// Rows x depth times encoded weights. A tile is ${tile_rows} rows by ${tile_slices} slices of the result, so a weight is
// decoded once for all of those rows. A tile that overhangs the result repeats its last row or slice.
// Where the tiles are too few to fill the device, a team shares each. Its members are neighbours in their group and take
// turns at runs of the depth, so their loads fall together, or else at spans that have one scale.
#include common/encoded_product
uniform int rows;
uniform int slice_tiles;

int source_starts[${tile_rows}];
vec4 inputs[${run} * ${tile_rows}];
vec4 sums[${tile_rows} * ${sums}];

#if in_multiples
// The source is a grid of bytes, whose scale can wait for the weights'.
#define SOURCE(start, k) multiples_source((start) + (k))
#define SOURCE_SCALE source_scale
#else
#define SOURCE fetch_source
#define SOURCE_SCALE 1.0
#endif

void read_inputs(int k) {
  unroll(step, ${run}) {
    unroll(i, ${tile_rows}) {
      inputs[step * ${tile_rows} + i] = MASKED(SOURCE(source_starts[i], WITHIN(k + step)), k + step);
    }
  }
}

#if one_block
#define SCALING(sum, k) mat2x4(vec4(1.0), -zero_points_at(WEIGHTS_START(sum), 0))
#else
#define SCALING(sum, k) scaling_at(WEIGHTS_START(sum), k)
#endif

#define ACCUMULATE(sum, k, scaling) hold_run(WEIGHTS_START(sum), k); \
  unroll(step, ${run}) { \
    mat4 codes = codes_at(step); \
    unroll(lane, 4) { \
      vec4 weights = WEIGHTS(codes[lane], scaling); \
      unroll(i, ${tile_rows}) { sums[i * ${sums} + sum] += weights * inputs[step * ${tile_rows} + i][lane]; } \
    } \
  }

#if teamed
uniform int team_bits; // a team is a power of two, and a group holds several
uniform int last_tile;
#define TEAM (1 << team_bits)
shared vec4 team_sums[${tile_rows} * ${sums} * ${group_size}];

// Where an invocation keeps one factor of one of its tile's results. Each member then adds up other results, and the
// exclusive or puts those in different banks.
int place_of(int result, int factor, int invocation) {
  return (result * ${factors} + factor) * ${group_size} + (invocation ^ (result & (TEAM - 1)));
}

void finish_tile(int first_row) {
  int own = int(gl_LocalInvocationID.x);
  unroll(result, ${results}) {
    unroll(factor, ${factors}) { team_sums[place_of(result, factor, own)] = sums[result * ${factors} + factor]; }
  }
  memoryBarrierShared();
  barrier();
  int leader = own & -TEAM;
  for (int result = own - leader; result < ${results}; result += TEAM) {
    vec4 totals[${factors}];
    unroll(factor, ${factors}) { totals[factor] = vec4(0.0); }
    for (int other = leader; other < leader + TEAM; other++) {
      unroll(factor, ${factors}) { totals[factor] += team_sums[place_of(result, factor, other)]; }
    }
    int slice = 0;
    unroll(j, ${tile_slices}) { slice = result % ${tile_slices} == j ? first_slice + own_slices[j] : slice; }
    finish(min(first_row + result / ${tile_slices}, rows - 1), slice, RESULT(totals, 0, slice));
  }
}
#else
#define TEAM 1

void finish_tile(int first_row) {
  unroll(j, ${tile_slices}) { hold_operands(j, first_slice + own_slices[j]); }
  // One copy of the epilogue serves every row, since each turn moves the later rows up.
  for (int row = first_row; row < min(first_row + ${tile_rows}, rows); row++) {
    unroll(j, ${tile_slices}) {
      int slice = first_slice + own_slices[j];
      finish(j, row, slice, RESULT(sums, j, slice));
    }
    unroll(i, ${waiting_sums}) { sums[i] = sums[i + ${sums}]; }
  }
}
#endif

void run(int id) {
  int member = id & (TEAM - 1);
#if teamed
  id = min(id >> team_bits, last_tile);
#endif
  int column = peel(id, slice_tiles);
  int first_row = id * ${tile_rows};
  unroll(i, ${tile_rows}) {
    source_starts[i] = locate_source(min(first_row + i, rows - 1));
    unroll(sum, ${sums}) { sums[i * ${sums} + sum] = vec4(0.0); }
  }
  unroll(j, ${tile_slices}) { own_slices[j] = min(column + j * slice_tiles, slices - 1); }

  int limit = (depth + 3) >> 2;
#if spanned
  for (int first = member * ${span}; first < limit; first += TEAM * ${span}) {
    mat2x4 scalings[${sums}];
    unroll(sum, ${sums}) { scalings[sum] = SCALING(sum, first); }
    for (int k = first; k < min(first + ${span}, limit); k += ${run}) {
      read_inputs(k);
      unroll(sum, ${sums}) { ACCUMULATE(sum, k, scalings[sum]) }
    }
  }
#else
  for (int k = member * ${run}; k < limit; k += TEAM * ${run}) {
    read_inputs(k);
    unroll(sum, ${sums}) {
      mat2x4 scaling = SCALING(sum, k);
      ACCUMULATE(sum, k, scaling)
    }
  }
#endif

#if one_block
  // A scale that holds for a whole row applies once, to the sum.
  unroll(sum, ${sums}) {
    vec4 scale = scaling_at(WEIGHTS_START(sum), 0)[0] * SOURCE_SCALE;
    unroll(i, ${tile_rows}) { sums[i * ${sums} + sum] *= scale; }
  }
#endif
  finish_tile(first_row);
}
