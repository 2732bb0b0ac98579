// The average of a window, its maximum, or the place in its image of the first maximum. NaN always wins. Padding
// never does, and counts towards an average only as far as `counted_before` and `counted_after` reach.
#include common/window
uniform int slices;
uniform ${point} counted_before;
uniform ${point} counted_after;

void run(int id) {
  int slice = peel(id, slices);
  int image = id;
  ${point} origin = peel_point(image, result_size) * stride - padding;

#if average
  vec4 sum = vec4(0.0);
  int count = 0;
#else
  vec4 best = vec4(-INFINITY);
  ivec4 place = ivec4(-1);
#endif
  ${point} tap = ${point}(0);
  for (int index = 0; index < taps; index++) {
    ${point} point = origin + tap * dilation;
    bool inside = is_inside(point, source_size);
    vec4 next = load_source(inside ? source_row(image, point) : 0, slice);
#if average
    sum += mix(vec4(0.0), next, bvec4(inside));
    count += int(is_inside(point + counted_before, counted_before + source_size + counted_after));
#elif max
    best = mix(best, max_or_nan(best, next), bvec4(inside));
#else
    ivec4 is_better = ivec4(greaterThan(next, best)) | ivec4(isnan(next)) | ivec4(lessThan(place, ivec4(0)));
    bvec4 wins = bvec4(ivec4(inside) & is_better);
    best = mix(best, next, wins);
    place = mix(place, ivec4(source_row(0, point)), wins);
#endif
    advance(tap);
  }
#if average
  finish(id, slice, divide(sum, vec4(max(count, 1))));
#elif max
  finish(id, slice, best);
#else
  finish(id, slice, place);
#endif
}
