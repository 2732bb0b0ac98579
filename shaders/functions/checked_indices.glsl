// As checked_index, for a slice of indices that count from `origin`, which is 0 or 1.
ivec4 checked_indices(ivec4 indices, int origin, ivec4 lowest, ivec4 sizes, bvec4 lanes) {
  ivec4 places = mix(indices - origin, indices + sizes, lessThan(indices, ivec4(0)));
  unroll(lane, 4) {
    bool is_outside = indices[lane] < lowest[lane] || uint(places[lane]) >= uint(sizes[lane]);
    if (lanes[lane] && is_outside) report_fault(INDEX_FAULT, indices[lane], sizes[lane]);
  }
  return max(min(places, sizes - 1), 0);
}
