// A depthwise convolution or a max pool, an activation, and a 1x1 convolution. Each invocation makes all the slices of
// ${tile_rows} pixels side by side: it slides the window over one slice of the source, and multiplies what that gives.
// The table has a row for each tap of a convolution, and then the activation's constants.
#include common/tile
#include common/weights
#include common/window
uniform int line_tiles;

#if is_pool
#define NOTHING vec4(-INFINITY)
#define constant(index, slice) load_table(index, slice)
#else
#define NOTHING vec4(0.0)
#define constant(index, slice) load_table(taps + (index), slice)
#endif

bool inside[${pixels}];
int distances[${pixels}]; // from the start of a line

void add_line(int image, int line, int tap_line, int slice) {
  bool is_line = uint(line) < uint(source_size.y);
  int start = locate_pixel(image, ivec2(0, is_line ? line : 0));
  vec4 pixels[${pixels}];
  unroll(i, ${pixels}) { pixels[i] = mix(NOTHING, fetch_source(start + distances[i], slice), bvec4(is_line && inside[i])); }
  unroll(t, ${width}) {
#if is_pool
    unroll(i, ${tile_rows}) { inputs[i] = max_or_nan(inputs[i], pixels[i * ${spacing} + t]); }
#else
    vec4 weight = load_table(tap_line * ${width} + t, slice);
    unroll(i, ${tile_rows}) { inputs[i] += weight * pixels[i * ${spacing} + t]; }
#endif
  }
}

void run(int id) {
  // The last tile of a line moves back to end with it.
  int column = min(peel(id, line_tiles) * ${tile_rows}, result_size.x - ${tile_rows});
  begin_tile(id * result_size.x + column, 0, 1, 0);
  find_weights();
  ivec2 origin = ivec2(column, peel(id, result_size.y)) * stride - padding;
  unroll(i, ${pixels}) {
    inside[i] = uint(origin.x + i) < uint(source_size.x);
    distances[i] = inside[i] ? (origin.x + i) * pixel_steps.x : 0;
  }

  int cursor = weights_offset;
  for (int slice = 0; 4 * slice < depth; slice++) {
    unroll(i, ${tile_rows}) { inputs[i] = NOTHING; }
    for (int y = 0; y < window_size.y; y++) add_line(id, origin.y + y * dilation.y, y, slice);
#if activation
    unroll(i, ${tile_rows}) {
      vec4 value = inputs[i];
${activation}      inputs[i] = activated;
    }
#endif
#if ragged
    unroll(i, ${tile_rows}) { inputs[i] = mix(vec4(0.0), inputs[i], lessThan(4 * slice + LANES, ivec4(depth))); }
#endif
    accumulate(cursor, slice, false);
    cursor += turn_step;
  }
  finish_tile(0, 0);
}
