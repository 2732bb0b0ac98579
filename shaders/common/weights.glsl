// A tile's plain weights: a matrix, which may be stored as blocks of four slices, one under another.
uniform int depth;        // how many channels of the source each sum takes
uniform int weights_step; // from one row of weights to the next
uniform int turn_step;    // from the rows of an invocation's slice of the depth to those of its next
uniform int block_step;   // from four slices of weights to the next four

int weights_slice[${tile_slices}];

void find_weights() {
  unroll(j, ${tile_slices}) {
#if blocked
    weights_slice[j] = (tile_slice[j] >> 2) * block_step + (tile_slice[j] & 3);
#else
    weights_slice[j] = tile_slice[j];
#endif
  }
}

// Adds `inputs`, which are slice `k` of each row, times the four rows of weights that begin at `cursor`.
void accumulate(int cursor, int k) {
  ivec4 starts = ivec4(cursor);
  unroll(lane, 3) { starts[lane + 1] = starts[lane] + weights_step; }
#if ragged
  starts = mix(ivec4(cursor), starts, lessThan(4 * k + LANES, ivec4(depth)));
#endif
  unroll(j, ${tile_slices}) {
    ${vector} weights[${lanes}];
    unroll(lane, ${lanes}) { weights[lane] = fetch_weights(starts[lane], weights_slice[j]); }
    unroll(i, ${tile_rows}) {
      unroll(lane, ${lanes}) { sums[i * ${tile_slices} + j] += weights[lane] * inputs[i][lane]; }
    }
  }
}
