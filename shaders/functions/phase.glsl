// An angle of 8192 or more, modulo a turn, in units of 2^-32 turns. By Payne and Hanek's method: of the bits of
// 1 / (2 pi), the earlier ones only add whole turns, and the later ones nothing, so the mantissa meets just 64.
uvec4 phase(vec4 x) {
  const uvec4 LATER_WORDS = uvec4(0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u);
  ivec4 start = biased_exponent(x) - 150 + 32;
  uvec4 first = uvec4(0), second = uvec4(0x28be60dbu), third = uvec4(0x9391054au);
  unroll(word, 4) {
    bvec4 is_later = greaterThan(start >> 5, ivec4(word));
    first = mix(first, second, is_later);
    second = mix(second, third, is_later);
    third = mix(third, uvec4(LATER_WORDS[word]), is_later);
  }
  ivec4 shift = start & 31;
  uvec4 high = first << shift | second >> 1 >> 31 - shift;
  uvec4 low = second << shift | third >> 1 >> 31 - shift;
  uvec4 carry, unused;
  umulExtended(uvec4(mantissa(x)), low, carry, unused);
  uvec4 turns = uvec4(mantissa(x)) * high + carry;
  return mix(turns, -turns, lessThan(x, vec4(0.0)));
}
