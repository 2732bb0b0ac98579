// What the products of encoded weights share. An invocation makes ${tile_slices} slices of the result from ${sums} sums.
// A gated product has two sums for each: it multiplies those of two matrices, which are stored one under the other,
// after an activation of each.
#include storage/encoded
uniform int slices;
uniform int first_slice; // of the result, since large weights come in parts
uniform int depth;

int own_slices[${tile_slices}];

#if ragged
// A run may pass the end of its row, where the inputs must be zeros.
#define WITHIN(k) min(k, (depth - 1) >> 2)
#define MASKED(value, k) mix(vec4(0.0), value, lessThan(4 * (k) + LANES, ivec4(depth)))
#else
#define WITHIN(k) (k)
#define MASKED(value, k) (value)
#endif

#if gated
#define WEIGHTS_START(sum) ((own_slices[(sum) >> 1] + ((sum) & 1) * slices) * group_words)
#define RESULT(sums, j, slice) (first_factor(sums[2 * (j)], slice) * second_factor(sums[2 * (j) + 1], slice))

#define constant(index, slice) load_constants(first_constant + (index), slice)
vec4 first_factor(vec4 value, int slice) {
  const int first_constant = 0;
${first_activation}
  return activated;
}
vec4 second_factor(vec4 value, int slice) {
  const int first_constant = ${first_constants};
${second_activation}
  return activated;
}
#else
#define WEIGHTS_START(sum) (own_slices[sum] * group_words)
#define RESULT(sums, j, slice) sums[j]
#endif
