// A vector times encoded weights. A team makes a few slices of the result, and its members take turns at runs of ${run}
// slices of the depth. A scale and an offset apply once to the sum of their span, not to each weight.
// The vector may first be normalised, and then multiplied by a row of the constants; a layer norm adds the next row.
// Or the weights are a stack of matrices, and each row of the result chooses one.
#include common/encoded_product
#include common/team
uniform int tiles;    // in a row of the result
uniform int stripe;   // an eighth of them
uniform int norm_row; // of the constants
uniform float epsilon;

int member, source_start;

TEAM_COMBINE(team_sum, total + next)

#if chosen
uniform int sharing;       // rows of the result that have one row of the source
uniform int matrix_slices; // of each matrix

int first_run; // past the end if these weights, which may be only a part of the stack, lack the chosen ones
#else
#define first_run (member * ${run})
#endif

#define EACH_RUN for (int first = first_run; 4 * first < depth; first += ${team} * ${run})
#define SOURCE(k) fetch_source(source_start, WITHIN(k))

float row_mean(vec4 own_sum) { return dot(team_sum(member, own_sum), vec4(1.0)) / float(depth); }

#if layer
float centre, factor;

void measure() {
  vec4 total = vec4(0.0);
  EACH_RUN { unroll(i, ${run}) { total += MASKED(SOURCE(first + i), first + i); } }
  centre = row_mean(total);
  vec4 squares = vec4(0.0);
  EACH_RUN {
    unroll(i, ${run}) {
      vec4 deviation = MASKED(SOURCE(first + i) - centre, first + i);
      squares += deviation * deviation;
    }
  }
  factor = 1.0 / sqrt(row_mean(squares) + epsilon);
}

vec4 read_input(int k) {
  vec4 scaled = (SOURCE(k) - centre) * factor * load_constants(norm_row, WITHIN(k));
  return MASKED(scaled + load_constants(norm_row + 1, WITHIN(k)), k);
}
#elif root_mean_square
// The division can wait until after the product, so the row is read only once.
vec4 squares = vec4(0.0);

vec4 read_input(int k) {
  vec4 value = MASKED(SOURCE(k), k);
  squares += value * value;
  return value * MASKED(load_constants(norm_row, WITHIN(k)), k);
}
#else
vec4 read_input(int k) { return MASKED(SOURCE(k), k); }
#endif

void run(int id) {
  member = id % ${team};
  int row = id / ${team};
#if teamed
  int tile = peel(row, tiles);
#else
  // Eight neighbours each go through a stripe of the weights, in order, which a CPU can fetch ahead of them.
  int place = peel(row, 8 * stripe);
  int tile = (place & 7) * stripe + (place >> 3);
#endif
#if chosen
  int matrix_start = (load_choices(row, 0).x - 1) * matrix_slices - first_slice;
  int tile_start = matrix_start + tile * ${tile_slices};
  first_run = tile_start > -${tile_slices} && tile_start < slices ? member * ${run} : depth;
  unroll(j, ${tile_slices}) { own_slices[j] = clamp(tile_start + j, 0, slices - 1); }
  source_start = locate_source(row / sharing);
#else
  unroll(j, ${tile_slices}) { own_slices[j] = min(tile * ${tile_slices} + j, slices - 1); }
  source_start = locate_source(row);
#endif
#if layer
  measure();
#endif

  vec4 sums[${sums}];
  unroll(sum, ${sums}) { sums[sum] = vec4(0.0); }
  EACH_RUN {
    vec4 inputs[${run}];
    unroll(i, ${run}) { inputs[i] = read_input(first + i); }
    unroll(sum, ${sums}) {
      hold_run(WEIGHTS_START(sum), first);
      unroll(span, ${spans}) {
        vec4 products = vec4(0.0);
        vec4 span_inputs = vec4(0.0);
        unroll(i, ${span}) {
          products += codes_at(span * ${span} + i) * inputs[span * ${span} + i];
          span_inputs += inputs[span * ${span} + i];
        }
#if scaled
        mat2x4 scaling = scaling_at(WEIGHTS_START(sum), WITHIN(first + span * ${span}));
        sums[sum] += scaling[0] * products + scaling[1] * dot(span_inputs, vec4(1.0));
#else
        sums[sum] += products;
#endif
      }
    }
  }

  unroll(sum, ${sums}) { sums[sum] = team_sum(member, sums[sum]); }
#if root_mean_square
  float divisor = sqrt(row_mean(squares) + epsilon);
  unroll(sum, ${sums}) { sums[sum] /= divisor; }
#endif
  if (member != 0) return;
  unroll(j, ${tile_slices}) {
#if chosen
    int slice = tile * ${tile_slices} + j;
    if (slice < matrix_slices && own_slices[j] == tile_start + j) finish(row, slice, sums[j]);
#else
    int slice = first_slice + own_slices[j];
    finish(row, slice, RESULT(sums, j, slice));
#endif
  }
}
