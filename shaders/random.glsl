// Four random numbers for each slice, by Philox 4x32-10 (Salmon et al., 2011) of the slice's number and the stream's
// counter. They depend on nothing else, so every device draws the same bits.
uniform int slices;

uvec4 philox(uvec4 words, uvec2 seed) {
  unroll(turn, 10) {
    uvec2 high, low;
    umulExtended(uvec2(0xd2511f53u, 0xcd9e8d57u), words.xz, high, low);
    words = uvec4(high.y ^ words.y ^ seed.x, low.y, high.x ^ words.w ^ seed.y, low.x);
    seed += uvec2(0x9e3779b9u, 0xbb67ae85u);
  }
  return words;
}

void run(int id) {
  uvec4 key = uvec4(load_key(0, 0));
  vec4 shares = vec4(philox(uvec4(id, key.z, 0, 0), key.xy) >> 8) * (1.0 / 16777216.0);
  int slice = peel(id, slices);
#if normal
  // Box and Muller's transform.
  vec4 radii = sqrt(-2.0 * guarded_log(1.0 - shares.xyxy));
  vec4 angles = 6.28318531 * (shares.zwzw - 0.5);
  finish(id, slice, radii * sine(angles + vec2(1.57079633, 0.0).xxyy, 0.0));
#else
  finish(id, slice, shares);
#endif
}
