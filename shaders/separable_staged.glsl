// A depthwise convolution or a max pool, an activation, and a 1x1 convolution, through shared memory. A group takes a few
// tiles of ${tile_rows} pixels. First each invocation slides the window over one slice of a tile, and then it sums for one
// slice of that tile's result. Where the result is narrow, several take turns at the depth for each slice.
// The table has a row for each tap of a convolution, and then the activation's constants.
#include common/window
uniform int rows;
uniform int slices;
uniform int depth;
uniform int tile_members; // enough for the slices of the result, and for whole turns through those of the source
uniform int group_tiles;
uniform int shares; // how many members sum for each slice of the result

#if is_pool
#define NOTHING vec4(-INFINITY)
#define constant(index, slice) load_table(index, slice)
#else
#define NOTHING vec4(0.0)
#define constant(index, slice) load_table(taps + (index), slice)
#endif

shared vec4 staged[${tile_rows} * ${group_size}];
shared vec4 shared_sums[${tile_rows} * ${group_size}];
vec4 sums[${tile_rows}];

void slide_window(int first_row, int slice) {
  int corners[${tile_rows}];
  ivec2 origins[${tile_rows}];
  unroll(i, ${tile_rows}) {
    int image = min(first_row + i, rows - 1);
    origins[i] = peel_point(image, result_size) * stride - padding;
    corners[i] = locate_pixel(image, origins[i]);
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
      ivec2 reach = ivec2(x, y) * dilation;
      unroll(i, ${tile_rows}) {
        bool inside = is_inside(origins[i] + reach, source_size);
        int start = mix(source_offset, corners[i] + distance_to(reach), inside);
        vec4 pixel = mix(NOTHING, fetch_source(start, slice), bvec4(inside));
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
void multiply(int first_member, int slice, int share) {
  unroll(i, ${tile_rows}) { sums[i] = vec4(0.0); }
  for (int first = share * ${turn}; 4 * first < depth; first += shares * ${turn}) {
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

  int first_member = own - member;
  int share = member;
  int slice = peel(share, slices);
  bool has_share = tile < group_tiles && share < shares;
  if (has_share) multiply(first_member, slice, share);
  unroll(i, ${tile_rows}) { shared_sums[i * ${group_size} + own] = sums[i]; }
  memoryBarrierShared();
  barrier();
  if (!has_share) return;

  hold_operands(0, slice);
  for (int i = share; i < min(${tile_rows}, rows - first_row); i += shares) {
    vec4 total = vec4(0.0);
    for (int other = 0; other < shares; other++) total += shared_sums[i * ${group_size} + first_member + other * slices + slice];
    finish(0, first_row + i, slice, total);
  }
}
