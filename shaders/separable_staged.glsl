// A depthwise convolution or a max pool, an activation, and a 1x1 convolution, through shared memory. A group takes a few
// tiles of ${tile_rows} pixels. First each invocation slides the window over one slice of a tile, and then it makes one
// slice of that tile's result.
// The table has a row for each tap of a convolution, and then the activation's constants.
#include common/window
uniform int rows;
uniform int slices;
uniform int depth;
uniform int tile_members; // enough for the slices of the result, and for whole turns through those of the source
uniform int group_tiles;

#if is_pool
#define NOTHING vec4(-INFINITY)
#define constant(index, slice) load_table(index, slice)
#else
#define NOTHING vec4(0.0)
#define constant(index, slice) load_table(taps + (index), slice)
#endif

shared vec4 staged[${tile_rows} * ${group_size}];
vec4 sums[${tile_rows}];

void slide_window(int first_row, int slice) {
  int images[${tile_rows}];
  ivec2 origins[${tile_rows}];
  unroll(i, ${tile_rows}) {
    images[i] = min(first_row + i, rows - 1);
    origins[i] = peel_point(images[i], result_size) * stride - padding;
    sums[i] = NOTHING;
  }
  for (int y = 0; y < window_size.y; y++) {
#if unrolled
    unroll(x, ${width}) {
#else
    for (int x = 0; x < window_size.x; x++) {
#endif
#if !is_pool
      vec4 weight = load_table(y * window_size.x + x, slice);
#endif
      unroll(i, ${tile_rows}) {
        ivec2 point = origins[i] + ivec2(x, y) * dilation;
        bool inside = is_inside(point, source_size);
        vec4 pixel = mix(NOTHING, fetch_source(locate_pixel(images[i], inside ? point : ivec2(0)), slice), bvec4(inside));
#if is_pool
        sums[i] = max_or_nan(sums[i], pixel);
#else
        sums[i] += weight * pixel;
#endif
      }
    }
  }
}

vec4 activate(vec4 value, int slice) {
#if activation
${activation}  value = activated;
#endif
  return mix(vec4(0.0), value, lessThan(4 * slice + LANES, ivec4(depth)));
}

// A turn may pass the end of the depth. It then multiplies zeros by the last weights.
void multiply(int first_member, int slice) {
  unroll(i, ${tile_rows}) { sums[i] = vec4(0.0); }
  for (int first = 0; 4 * first < depth; first += ${turn}) {
    unroll(step, ${turn}) {
      int k = first + step;
      mat4 weights;
      unroll(lane, 4) { weights[lane] = load_weights(min(4 * k + lane, depth - 1), slice); }
      unroll(i, ${tile_rows}) { sums[i] += weights * staged[i * ${group_size} + first_member + k]; }
    }
  }
}

void run(int id) {
  int own = int(gl_LocalInvocationID.x);
  int tile = own;
  int member = peel(tile, tile_members);
  int first_row = (first_in_group / ${group_size} * group_tiles + tile) * ${tile_rows};

  int source_slice = min(member, (depth - 1) >> 2);
  slide_window(first_row, source_slice);
  unroll(i, ${tile_rows}) {
    staged[i * ${group_size} + own] = member == source_slice ? activate(sums[i], source_slice) : vec4(0.0);
  }
  memoryBarrierShared();
  barrier();
  if (tile >= group_tiles || member >= slices) return;

  multiply(own - member, member);
  hold_operands(0, member);
  unroll(i, ${tile_rows}) { if (first_row + i < rows) finish(0, first_row + i, member, sums[i]); }
}
