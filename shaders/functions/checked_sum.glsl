ivec4 checked_sum(ivec4 a, ivec4 b) {
  return checked_integers(a + checked_finite(b, bvec4(true)), vec4(a) + vec4(b), bvec4(true));
}
