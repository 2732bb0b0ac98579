// Entries of a ranking: an element's place in its row, and an integer key that is larger for a better element.
uniform int key_flip;   // 0 if the largest element is the best, -1 if the smallest is
uniform int place_flip; // 0 if the first of equal elements is the better, -1 if the last is
uniform int nan_key;

#define NO_ENTRY ivec2(0x7fffffff ^ place_flip, ~0x7fffffff)

#if float
ivec4 keys_of(vec4 values) {
  ivec4 bits = floatBitsToInt(values);
  ivec4 magnitudes = bits & 0x7fffffff;
  ivec4 keys = mix(magnitudes, -magnitudes, lessThan(bits, ivec4(0))) ^ key_flip;
  return mix(keys, ivec4(nan_key), greaterThan(magnitudes, ivec4(0x7f800000)));
}
#else
ivec4 keys_of(ivec4 values) { return values ^ key_flip; }
#endif

bool is_better(ivec2 a, ivec2 b) { return a.y == b.y ? (a.x ^ place_flip) < (b.x ^ place_flip) : a.y > b.y; }
