// An angle of 8192 or more, modulo a turn, in units of 2^-32 turns. By Payne and Hanek's method: of the bits of
// 1 / (2 pi), the earlier ones only add whole turns, and the later ones nothing, so the mantissa meets just 64.
uvec4 phase(vec4 x) {
  const uint BITS[7] = uint[](0u, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u);
  ivec4 start = biased_exponent(x) - 150 + 32;
  uvec4 first = uvec4(0), second = uvec4(0), third = uvec4(0);
  unroll(word, 5) {
    bvec4 here = equal(start >> 5, ivec4(word));
    first = mix(first, uvec4(BITS[word]), here);
    second = mix(second, uvec4(BITS[word + 1]), here);
    third = mix(third, uvec4(BITS[word + 2]), here);
  }
  ivec4 shift = start & 31;
  uvec4 high = first << shift | second >> 1 >> 31 - shift;
  uvec4 low = second << shift | third >> 1 >> 31 - shift;
  uvec4 carry, unused;
  umulExtended(uvec4(mantissa(x)), low, carry, unused);
  uvec4 turns = uvec4(mantissa(x)) * high + carry;
  return mix(turns, -turns, lessThan(x, vec4(0.0)));
}
