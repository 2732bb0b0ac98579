// Picks rows of an encoded table. An index out of range is a fault. A large table comes in parts, and each part's
// dispatch writes the rows that it holds.
#include storage/encoded
uniform int slices;
uniform int table_rows;
uniform int lowest_index;
uniform int first_row;
uniform int part_rows;

void run(int id) {
  int k = peel(id, slices);
  int row = checked_index(load_indices(id, 0).x, lowest_index, table_rows) - first_row;
  if (row < 0 || row >= part_rows) return;

  int start = (row >> 2) * group_words;
  mat2x4 scaling = scaling_at(start, k);
  hold_run(start, k);
  mat4 codes = codes_at(0);
  vec4 picked;
  unroll(lane, 4) {
    vec4 weights = WEIGHTS(codes[lane], scaling);
    vec2 pair = (row & 2) == 0 ? weights.xy : weights.zw;
    picked[lane] = (row & 1) == 0 ? pair.x : pair.y;
  }
  finish(id, k, picked);
}
