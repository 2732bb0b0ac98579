// A tile of a product, held in registers: ${tile_rows} rows by ${tile_slices} slices. A tile that overhangs the
// result repeats its last row or slice, which needs no branch and stores the same value twice.
// A long sum is split in two ways: among a team within the work group, whose members take turns at the slices of the
// depth, and into parts that another dispatch adds up.
uniform int rows;
uniform int slices;
uniform int row_tiles;
uniform int slice_tiles;
uniform int parts;
uniform int part_length;

int tile_row[${tile_rows}];
int tile_slice[${tile_slices}];
${vector} inputs[${tile_rows}];
${vector} sums[${tile_rows} * ${tile_slices}];

#if teamed
uniform int team_bits; // a team is a power of two, and a group of 64 holds several
uniform int last_tile;
#define TEAM (1 << team_bits)
#define MEMBER (int(gl_LocalInvocationID.x) >> (6 - team_bits))
#define TEAMS (64 >> team_bits)
#define OWN_TEAM (int(gl_LocalInvocationID.x) & (TEAMS - 1))
shared ${vector} team_sums[${tile_rows} * ${tile_slices} * 64];
#else
#define TEAM 1
#define MEMBER 0
#endif

// The tile's rows follow one another; its slices are `slice_step` apart, and count from those of its group.
void begin_tile(int first_row, int first_slice, int slice_step, int group_slice) {
  unroll(j, ${tile_slices}) { tile_slice[j] = group_slice + min(first_slice + j * slice_step, slices - 1); }
  unroll(i, ${tile_rows}) {
    tile_row[i] = min(first_row + i, rows - 1);
    unroll(j, ${tile_slices}) { sums[i * ${tile_slices} + j] = ${vector}(0); }
  }
}

// Removes the tile's first slice and row from the low digits of `id`. Neighbouring invocations get neighbouring
// slices, so their loads of weights and their stores fall together.
ivec2 peel_tile(inout int id) {
#if teamed
  id = min((first_in_group >> 6) * TEAMS + OWN_TEAM, last_tile);
#endif
  int first_slice = peel(id, slice_tiles);
  return ivec2(first_slice, peel(id, row_tiles) * ${tile_rows});
}

#if split
#define RESULT_ROW(row) ((first_row + (row)) * parts + part)
#else
#define RESULT_ROW(row) (first_row + (row))
#endif

#if !teamed
void finish_first_rows(int first_row, int part) {
  unroll(j, ${tile_slices}) {
#if !rolled
    hold_operands(j, tile_slice[j]);
#endif
    unroll(i, ${finished_rows}) { finish(j, RESULT_ROW(tile_row[i]), tile_slice[j], sums[i * ${tile_slices} + j]); }
  }
}
#endif

void finish_tile(int first_row, int part) {
#if teamed
  // The members take turns at the tile's results, and each adds up what the whole team has for one.
  unroll(i, ${tile_rows}) {
    unroll(j, ${tile_slices}) {
      team_sums[(i * ${tile_slices} + j) * 64 + int(gl_LocalInvocationID.x)] = sums[i * ${tile_slices} + j];
    }
  }
  memoryBarrierShared();
  barrier();
  for (uint at = uint(MEMBER); at < ${tile_rows}u * ${tile_slices}u; at += uint(TEAM)) {
    ${vector} total = ${vector}(0);
    for (int other = OWN_TEAM; other < 64; other += TEAMS) total += team_sums[int(at) * 64 + other];
    int slice = 0;
    unroll(j, ${tile_slices}) { slice = int(at % ${tile_slices}u) == j ? tile_slice[j] : slice; }
    finish(RESULT_ROW(min(tile_row[0] + int(at / ${tile_slices}u), rows - 1)), slice, total);
  }
#elif rolled
  unroll(j, ${tile_slices}) { hold_operands(j, tile_slice[j]); }
  // Copies of the epilogue are most of a large tile's compile time, so a loop finishes a few rows and moves the rest up.
  for (int left = tile_row[${tile_rows} - 1] - tile_row[0]; left >= 0; left -= ${finished_rows}) {
    finish_first_rows(first_row, part);
    unroll(i, ${waiting_rows}) {
      tile_row[i] = tile_row[i + ${finished_rows}];
      unroll(j, ${tile_slices}) { sums[i * ${tile_slices} + j] = sums[(i + ${finished_rows}) * ${tile_slices} + j]; }
    }
  }
#else
  finish_first_rows(first_row, part);
#endif
}
