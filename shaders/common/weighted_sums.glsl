// The ends of a softmax that is taken a few scores at a time.
#if plain_softmax
// As a file's softmax has it: the lowest float is a score like any other, and a query that sees no key gives NaN.
#define LEAST_SCORE uintBitsToFloat(0xff7fffffu)

vec4 weighted_mean(vec4 sum, float total) { return total == 0.0 ? vec4(NAN) : sum * (1.0 / total); }
#else
const float LEAST_SCORE = -3e38;

// A query that sees no key gives zeros.
vec4 weighted_mean(vec4 sum, float total) { return sum * (1.0 / max(total, 1e-30)); }
#endif
