// A convolution through shared memory, as a product whose `depth` is all the channels of all the taps. A pixel's
// channels are whole slices.
#include common/tile
#include common/weights
#include common/window
uniform int pixel_slices;

struct Row {
  ${point} origin; // of its window
  int start;
};

Row find_row(int row) {
  ${point} origin = peel_point(row, result_size) * stride - padding;
  return Row(origin, locate_pixel(row, origin));
}

${vector} fetch_row(Row row, int k) {
  int slice = peel(k, pixel_slices);
  ${point} reach = peel_point(k, window_size) * dilation;
  bool inside = is_inside(row.origin + reach, source_size);
  int start = row.start + distance_to(reach);
  return mix(${vector}(0), fetch_source(inside ? start : source_offset, slice), bvec4(inside));
}

#include common/staged

void run(int id) {
  id = first_in_group >> 6;
  begin_block(id);
  multiply_block(0, locate_weights(0), id);
  finish_tile(0, id);
}
