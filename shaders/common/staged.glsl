// A product for GPUs with fast shared memory. A group of 8 x 8 invocations makes a block of 8 x 8 tiles: for each four
// slices of the depth, they copy the block's rows and weights once, with coalesced loads, and all read those. Each
// invocation issues all of its loads before it waits for one.
// The kernel says where the source's rows are, by a type `Row`, `find_row(row)` and `fetch_row(found, slice)`.
const int BLOCK_ROWS = 8 * ${tile_rows};
const int BLOCK_SLICES = 8 * ${tile_slices};

#define LOCAL int(gl_LocalInvocationID.x)
#define ACROSS (LOCAL & 7)
#define DOWN (LOCAL >> 3)

#if halves
#define STAGED mediump vec4
#else
#define STAGED ${vector}
#endif
shared STAGED staged_inputs[64 * ${row_copies}];
shared STAGED staged_weights[16 * BLOCK_SLICES];

int block_row;

// Removes the group's block from the low digits of its number.
void begin_block(inout int group) {
  int block_slice = peel(group, slice_tiles) * BLOCK_SLICES;
  block_row = peel(group, row_tiles) * BLOCK_ROWS;
  begin_tile(block_row + DOWN * ${tile_rows}, block_slice + ACROSS, 8, 0);
  find_weights();
}

#define STAGED_INPUT(i, k) staged_inputs[(DOWN * ${tile_rows} + i) * 4 + k]
#define STAGED_WEIGHT(j, place) staged_weights[(place) * BLOCK_SLICES + 8 * j + ACROSS]

#if halves
// AMD's compiler packs no sum of halves that passes a branch, so inputs past the end of the depth are zeros.
void add_staged(int count) {
  mediump vec4 parts[${tile_rows} * ${tile_slices}];
  unroll(k, 4) {
    mediump vec4 halves[${tile_rows}];
    unroll(i, ${tile_rows}) { halves[i] = STAGED_INPUT(i, k); }
    unroll(j, ${tile_slices}) {
      unroll(lane, 4) {
        mediump vec4 weight = STAGED_WEIGHT(j, 4 * k + lane);
        unroll(i, ${tile_rows}) {
          if (k + lane == 0) parts[i * ${tile_slices} + j] = weight * halves[i][lane];
          else parts[i * ${tile_slices} + j] += weight * halves[i][lane];
        }
      }
    }
  }
  unroll(i, ${tile_rows}) { unroll(j, ${tile_slices}) { sums[i * ${tile_slices} + j] += parts[i * ${tile_slices} + j]; } }
}
#else
void add_staged(int count) {
  unroll(k, 4) {
    if (k == 0 || k < count) {
      unroll(i, ${tile_rows}) { inputs[i] = STAGED_INPUT(i, k); }
      unroll(j, ${tile_slices}) {
        unroll(lane, ${lanes}) {
          ${vector} weight = STAGED_WEIGHT(j, 4 * k + lane);
          unroll(i, ${tile_rows}) { sums[i * ${tile_slices} + j] += weight * inputs[i][lane]; }
        }
      }
    }
  }
}
#endif

// Sums one part of the depth, for the rows that begin at `first_row` and the weights that begin at `weights_start`.
void multiply_block(int first_row, int weights_start, int part) {
  Row found[${row_copies}];
  unroll(i, ${row_copies}) { found[i] = find_row(first_row + min(block_row + 16 * i + (LOCAL >> 2), rows - 1)); }
  int limit = min((part + 1) * part_length, (depth + 3) >> 2);
  int cursor = weights_start + (4 * part * part_length + DOWN) * weights_step;
  for (int first = part * part_length; first < limit; first += 4) {
    ${vector} weights[2 * ${tile_slices}];
    int slice = first + (LOCAL & 3);
    unroll(i, ${row_copies}) { inputs[i] = fetch_row(found[i], min(slice, limit - 1)); }
    unroll(i, 2) {
      int start = 4 * first + 8 * i + DOWN < depth ? cursor : weights_start;
      unroll(j, ${tile_slices}) { weights[i * ${tile_slices} + j] = fetch_weights(start, weights_slice[j]); }
      cursor += 8 * weights_step;
    }
    unroll(i, ${row_copies}) {
#if rounds_source
      inputs[i] = mix(storable_half(inputs[i]), vec4(INFINITY), greaterThanEqual(abs(inputs[i]), vec4(HALF_OVERFLOW)));
#endif
#if halves
      inputs[i] = mix(vec4(0.0), inputs[i], bvec4(slice < limit));
#endif
      staged_inputs[64 * i + LOCAL] = inputs[i];
    }
    unroll(i, 2) { unroll(j, ${tile_slices}) { STAGED_WEIGHT(j, 8 * i + DOWN) = weights[i * ${tile_slices} + j]; } }
    memoryBarrierShared();
    barrier();
    add_staged(limit - first);
    memoryBarrierShared();
    barrier();
  }
#if halves
  if (!clear_if_overflowed()) return;
  for (int k = part * part_length; k < limit; k++) {
    unroll(i, ${tile_rows}) { inputs[i] = fetch_row(find_row(first_row + tile_row[i]), k); }
    accumulate(weights_start + 4 * k * weights_step, k, false);
  }
#endif
}
