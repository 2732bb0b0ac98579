// Rows x depth times encoded weights. Each invocation makes ${tile_rows} rows by ${tile_slices} slices of the result, so
// a weight is decoded once for all of those rows. A tile that overhangs the result repeats its last row or slice.
#include storage/encoded
uniform int rows;
uniform int slices;
uniform int slice_tiles;
uniform int first_slice; // of the result, since large weights come in parts
uniform int depth;

void run(int id) {
  int column = peel(id, slice_tiles);
  int first_row = id * ${tile_rows};
  int source_starts[${tile_rows}];
  int own_slices[${tile_slices}];
  vec4 sums[${tile_rows} * ${tile_slices}];
  unroll(i, ${tile_rows}) { source_starts[i] = locate_source(min(first_row + i, rows - 1)); }
  unroll(j, ${tile_slices}) {
    own_slices[j] = min(column + j * slice_tiles, slices - 1);
    unroll(i, ${tile_rows}) { sums[i * ${tile_slices} + j] = vec4(0.0); }
  }

  int limit = (depth + 3) >> 2;
  for (int first = 0; first < limit; first += ${span}) {
    mat2x4 scalings[${tile_slices}];
#if one_block
    unroll(j, ${tile_slices}) { scalings[j] = mat2x4(vec4(1.0), -zero_points_at(own_slices[j] * group_words, 0)); }
#else
    unroll(j, ${tile_slices}) { scalings[j] = scaling_at(own_slices[j] * group_words, first); }
#endif
    for (int k = first; k < min(first + ${span}, limit); k++) {
      vec4 inputs[${tile_rows}];
      unroll(i, ${tile_rows}) { inputs[i] = fetch_source(source_starts[i], k); }
      unroll(j, ${tile_slices}) {
        int start = own_slices[j] * group_words;
        READ_CODES(k)
        unroll(lane, 4) {
          vec4 weights = WEIGHTS(codes[lane], scalings[j]);
          unroll(i, ${tile_rows}) { sums[i * ${tile_slices} + j] += weights * inputs[i][lane]; }
        }
      }
    }
  }

#if one_block
  // A scale that holds for a whole row applies once, to the sum.
  unroll(j, ${tile_slices}) {
    vec4 scale = scaling_at(own_slices[j] * group_words, 0)[0];
    unroll(i, ${tile_rows}) { sums[i * ${tile_slices} + j] *= scale; }
  }
#endif

  unroll(j, ${tile_slices}) { hold_operands(j, first_slice + own_slices[j]); }
  // One copy of the epilogue serves every row, since each turn moves the later rows up.
  for (int row = first_row; row < min(first_row + ${tile_rows}, rows); row++) {
    unroll(j, ${tile_slices}) { finish(j, row, first_slice + own_slices[j], sums[j]); }
    unroll(i, ${waiting_sums}) { sums[i] = sums[i + ${tile_slices}]; }
  }
}
