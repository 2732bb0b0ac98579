// A convolution in groups, as a product whose rows are gathered tap by tap. Each invocation makes one tile from one
// part of the taps. A picture's few channels need no inner loop and no products for the lanes that they lack.
// `slices` and `depth` are those of one group.
#include common/tile
#include common/weights
#include common/window
uniform int groups;

// Where the current tap's rows are.
bool inside[${tile_rows}];
int starts[${tile_rows}];

void add_slice(int cursor, int first_slice, int k, bool in_halves) {
  unroll(i, ${tile_rows}) { inputs[i] = mix(${vector}(0), fetch_source(starts[i], first_slice + k), bvec4(inside[i])); }
  accumulate(cursor, k, in_halves);
}

void convolve(int group, int part, bool in_halves) {
  int origin_starts[${tile_rows}];
  ${point} origins[${tile_rows}];
  unroll(i, ${tile_rows}) {
    int image = tile_row[i];
    origins[i] = peel_point(image, result_size) * stride - padding;
    origin_starts[i] = locate_pixel(image, origins[i]);
  }

  int depth_slices = (depth + 3) >> 2;
#if split
  int first = part * part_length;
  int digits = first;
  ${point} tap = peel_point(digits, window_size);
#else
  int first = 0;
  ${point} tap = ${point}(0);
#endif
  for (int index = first; index < min(first + part_length, taps); index++) {
    ${point} reach = tap * dilation;
    unroll(i, ${tile_rows}) {
      inside[i] = is_inside(origins[i] + reach, source_size);
      starts[i] = inside[i] ? origin_starts[i] + distance_to(reach) : source_offset;
    }
    int cursor = locate_weights(index * depth + 4 * MEMBER);
#if one_slice
    add_slice(cursor, group, 0, in_halves);
#else
    for (int k = MEMBER; k < depth_slices; k += TEAM) {
      add_slice(cursor, group * depth_slices, k, in_halves);
      cursor += turn_step;
    }
#endif
    advance(tap);
  }
}

void run(int id) {
  ivec2 corner = peel_tile(id);
  int group = peel(id, groups);
  int part = id;
  begin_tile(corner.y, corner.x, slice_tiles, group * slices);
  find_weights();
#if halves
  convolve(group, part, true);
  if (clear_if_overflowed())
#endif
  convolve(group, part, false);
  finish_tile(0, part);
}
