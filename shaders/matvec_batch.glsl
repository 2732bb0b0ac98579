// All ${vectors} rows of a small batch times encoded weights, which are read and decoded once for them. Teams and stripes
// work as in matvec.glsl. A run lies within the span of one scale.
#include common/encoded_product
#include common/team
uniform int stripe; // an eighth of the tiles

TEAM_COMBINE(team_sum, total + next)

void run(int id) {
  int member = id % ${team};
#if teamed
  int tile = id / ${team};
#else
  int tile = (id & 7) * stripe + (id >> 3);
#endif
  unroll(j, ${tile_slices}) { own_slices[j] = min(tile * ${tile_slices} + j, slices - 1); }
  int source_starts[${vectors}];
  vec4 sums[${vectors} * ${sums}];
  unroll(row, ${vectors}) {
    source_starts[row] = locate_source(row);
    unroll(sum, ${sums}) { sums[row * ${sums} + sum] = vec4(0.0); }
  }

  for (int first = member * ${run}; 4 * first < depth; first += ${team} * ${run}) {
    vec4 inputs[${vectors} * ${run}];
    float totals[${vectors}];
    unroll(row, ${vectors}) {
      vec4 total = vec4(0.0);
      unroll(i, ${run}) {
        inputs[row * ${run} + i] = MASKED(fetch_source(source_starts[row], WITHIN(first + i)), first + i);
        total += inputs[row * ${run} + i];
      }
      totals[row] = dot(total, vec4(1.0));
    }
    unroll(sum, ${sums}) {
      hold_run(WEIGHTS_START(sum), first);
      vec4 products[${vectors}];
      unroll(row, ${vectors}) { products[row] = vec4(0.0); }
      unroll(i, ${run}) {
        mat4 codes = codes_at(i);
        unroll(row, ${vectors}) { products[row] += codes * inputs[row * ${run} + i]; }
      }
      mat2x4 scaling = scaling_at(WEIGHTS_START(sum), first);
      unroll(row, ${vectors}) {
#if scaled
        sums[row * ${sums} + sum] += scaling[0] * products[row] + scaling[1] * totals[row];
#else
        sums[row * ${sums} + sum] += products[row];
#endif
      }
    }
  }

  unroll(row, ${vectors}) {
    vec4 own[${sums}];
    unroll(sum, ${sums}) { own[sum] = team_sum(member, sums[row * ${sums} + sum]); }
    unroll(j, ${tile_slices}) {
      int slice = first_slice + own_slices[j];
      if (member == 0) finish(row, slice, RESULT(own, j, slice));
    }
  }
}
