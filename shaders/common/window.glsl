// Geometry for kernels that slide a window over images whose pixels are rows. A point's x is the innermost axis.
uniform ${point} source_size;
uniform ${point} result_size;
uniform ${point} window_size;
uniform ${point} stride;
uniform ${point} dilation;
uniform ${point} padding;
uniform int taps;
uniform ${point} pixel_steps; // in the source's addresses
uniform int image_step;

// Removes a point's digits from a row, which leaves the number of its image.
${point} peel_point(inout int row, ${point} size) {
  ${point} point;
  point.x = peel(row, size.x);
  point.y = peel(row, size.y);
#if volume
  point.z = peel(row, size.z);
#endif
  return point;
}

int source_row(int image, ${point} point) {
#if volume
  image = image * source_size.z + point.z;
#endif
  return (image * source_size.y + point.y) * source_size.x + point.x;
}

int distance_to(${point} reach) {
  ${point} steps = reach * pixel_steps;
#if volume
  steps.x += steps.z;
#endif
  return steps.x + steps.y;
}

// Where `fetch_source` finds a pixel. Loops move on from there by adding distances.
int locate_pixel(int image, ${point} point) { return source_offset + image * image_step + distance_to(point); }

bool is_inside(${point} point, ${point} size) { return all(lessThan(${unsigned}(point), ${unsigned}(size))); }

// Steps to the window's next tap without dividing.
void advance(inout ${point} tap) {
  bool wraps = tap.x + 1 == window_size.x;
  tap.x = wraps ? 0 : tap.x + 1;
  tap.y += int(wraps);
#if volume
  wraps = tap.y == window_size.y;
  tap.y = wraps ? 0 : tap.y;
  tap.z += int(wraps);
#endif
}
