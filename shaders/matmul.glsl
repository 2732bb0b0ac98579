// Batches of rows x depth times depth x columns. Each invocation makes one tile from one part of the depth.
#include common/tile
#include common/weights
uniform int batches;

void multiply(int batch, int part, bool in_halves) {
  int starts[${tile_rows}];
  unroll(i, ${tile_rows}) { starts[i] = locate_source(batch * rows + tile_row[i]); }
  int first = part * part_length + MEMBER;
  int limit = min((part + 1) * part_length, (depth + 3) >> 2);
  int cursor = locate_weights(batch * depth) + 4 * first * weights_step;
  for (int k = first; k < limit; k += TEAM) {
    unroll(i, ${tile_rows}) { inputs[i] = fetch_source(starts[i], k); }
    accumulate(cursor, k, in_halves);
    cursor += turn_step;
  }
}

void run(int id) {
  ivec2 corner = peel_tile(id);
  begin_tile(corner.y, corner.x, slice_tiles, 0);
  find_weights();
  int batch = peel(id, batches);
  int part = id;
#if halves
  multiply(batch, part, true);
  if (clear_if_overflowed())
#endif
  multiply(batch, part, false);
  finish_tile(batch * rows, part);
}
