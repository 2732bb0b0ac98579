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

// Adds `inputs`, which are slice `k` of each row, times the four rows of weights that begin at `cursor`. In
// halves, which a GPU multiplies two at a time, the four terms are added up before they join the sums.
void accumulate(int cursor, int k, bool in_halves) {
  ivec4 starts = ivec4(cursor);
  unroll(lane, 3) { starts[lane + 1] = starts[lane] + weights_step; }
#if ragged
  starts = mix(ivec4(cursor), starts, lessThan(4 * k + LANES, ivec4(depth)));
#endif
  unroll(j, ${tile_slices}) {
    ${vector} weights[${lanes}];
    unroll(lane, ${lanes}) { weights[lane] = fetch_weights(starts[lane], weights_slice[j]); }
#if halves
    if (in_halves) {
      mediump vec4 halves[4];
      unroll(lane, 4) { halves[lane] = weights[lane]; }
      unroll(i, ${tile_rows}) {
        mediump vec4 x = inputs[i];
        mediump vec4 part = halves[0] * x.x + halves[1] * x.y + halves[2] * x.z + halves[3] * x.w;
        sums[i * ${tile_slices} + j] += part;
      }
    }
#endif
    if (!in_halves) {
      unroll(i, ${tile_rows}) {
        unroll(lane, ${lanes}) { sums[i * ${tile_slices} + j] += weights[lane] * inputs[i][lane]; }
      }
    }
  }
}

#if halves
// A half that overflowed has made its sum infinite or NaN. The kernel must then make the tile again, in floats.
bool clear_if_overflowed() {
  vec4 total = vec4(0.0);
  unroll(i, ${tile_rows}) { unroll(j, ${tile_slices}) { total += sums[i * ${tile_slices} + j]; } }
  if (floatBitsToUint(dot(total, vec4(1.0))) << 1 < 0xff000000u) return false;
  unroll(i, ${tile_rows}) { unroll(j, ${tile_slices}) { sums[i * ${tile_slices} + j] = vec4(0.0); } }
  return true;
}
#endif
