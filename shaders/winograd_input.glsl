// Transforms each 6 x 6 patch of the source. Where registers are scarce, two invocations each keep half of the columns.
#include common/winograd
uniform ivec2 padding;

void transform(inout vec4 d[6]) {
  vec4 even_wide = d[4] - 4.0 * d[2], odd_wide = d[3] - 4.0 * d[1];
  vec4 even = d[4] - d[2], odd = 2.0 * (d[3] - d[1]);
  vec4 first = 4.0 * d[0] - 5.0 * d[2] + d[4], last = 4.0 * d[1] - 5.0 * d[3] + d[5];
  d[0] = first;
  d[1] = even_wide + odd_wide;
  d[2] = even_wide - odd_wide;
  d[3] = even + odd;
  d[4] = even - odd;
  d[5] = last;
}

void run(int id) {
  int slice = peel(id, slices);
  int first_column = id % (6 / ${columns}) * ${columns};
  id /= 6 / ${columns};
  int image = first_tile + id;
  ivec2 corner = peel_corner(image) - padding;

  vec4 columns[6 * ${columns}];
  unroll(y, 6) {
    vec4 line[6];
    unroll(x, 6) {
      ivec2 point = corner + ivec2(x, y);
      bool inside = all(lessThan(uvec2(point), uvec2(image_size)));
      int row = inside ? (image * image_size.y + point.y) * image_size.x + point.x : 0;
      line[x] = mix(vec4(0.0), load_source(row, slice), bvec4(inside));
    }
    transform(line);
    unroll(x, ${columns}) { columns[6 * x + y] = first_column == 0 ? line[x] : line[6 - ${columns} + x]; }
  }
  unroll(x, ${columns}) {
    vec4 line[6];
    unroll(y, 6) { line[y] = columns[6 * x + y]; }
    transform(line);
    unroll(y, 6) { finish(36 * id + 6 * y + first_column + x, slice, line[y]); }
  }
}
