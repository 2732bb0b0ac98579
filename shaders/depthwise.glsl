// A depthwise convolution. Each invocation makes one slice of ${tile} pixels, one below the other. It takes ${height}
// taps of a column at a time, so that a pixel is loaded once for all the results whose windows cover it. Neighbouring
// invocations go along a line, which keeps loads and stores in order. Padding can reach only ${edge} of a column's
// pixels at each end: those in the interior are read without a test.
#include common/window
uniform int slices;
uniform int column_tiles;
uniform int line_step;    // between the pixels that are loaded together
uniform int weights_step; // from one tap to the next

${vector} sums[${tile}];
bool inside[${pixels}];
int distances[${pixels}]; // from the image's first line

void place_lines(int first_line) {
  unroll(i, ${pixels}) {
    int line = first_line + i * line_step;
    inside[i] = i >= ${edge} && i < ${pixels} - ${edge} || uint(line) < uint(source_size.y);
    distances[i] = inside[i] ? line * pixel_steps.y : 0;
  }
}

void add_column(int start, int cursor, int slice) {
  ${vector} pixels[${pixels}];
  unroll(i, ${pixels}) { pixels[i] = mix(${vector}(0), fetch_source(start + distances[i], slice), bvec4(inside[i])); }
  unroll(t, ${height}) {
    ${vector} weight = fetch_weights(cursor + t * (window_size.x * weights_step), slice);
    unroll(i, ${tile}) { sums[i] += weight * pixels[i * ${spacing} + t]; }
  }
}

void run(int id) {
  int slice = peel(id, slices);
  int column = peel(id, result_size.x);
  // The last tile of a column moves up to end with it; in a short column, the last pixel is stored again.
  int first = max(min(peel(id, column_tiles) * ${tile}, result_size.y - ${tile}), 0);
  int top = (id * result_size.y + first) * result_size.x + column;
  ${point} origin;
  origin.xy = ivec2(column, first);
#if volume
  origin.z = peel(id, result_size.z);
#endif
  origin = origin * stride - padding;

  unroll(i, ${tile}) { sums[i] = ${vector}(0); }
#if whole_columns
  place_lines(origin.y);
  int start = locate_pixel(id, ivec2(origin.x, 0));
  int cursor = weights_offset;
  for (int x = origin.x; x < origin.x + window_size.x * dilation.x; x += dilation.x) {
    if (uint(x) < uint(source_size.x)) add_column(start, cursor, slice);
    start += dilation.x * pixel_steps.x;
    cursor += weights_step;
  }
#else
  ${point} tap = ${point}(0);
  for (int done = 0; done < taps; done += ${height}) {
    ${point} point = origin + tap * dilation;
    place_lines(point.y);
    point.y = 0;
    int first_tap = tap.y * window_size.x + tap.x;
#if volume
    first_tap += tap.z * window_size.y * window_size.x;
#endif
    if (is_inside(point, source_size)) add_column(locate_pixel(id, point), locate_weights(first_tap), slice);
    if (tap.x + 1 == window_size.x) tap.y += ${height} - 1;
    advance(tap);
  }
#endif
  hold_operands(0, slice);
  unroll(i, ${tile}) {
#if short
    if (i > 0 && i >= result_size.y) sums[i] = sums[max(i - 1, 0)];
    finish(0, top + min(i, result_size.y - 1) * result_size.x, slice, sums[i]);
#else
    finish(0, top + i * result_size.x, slice, sums[i]);
#endif
  }
}
