// The ends of a softmax that is taken a few scores at a time.
const float LEAST_SCORE = -3e38;

// A query that sees no key gives zeros.
vec4 weighted_mean(vec4 sum, float total) { return sum * (1.0 / max(total, 1e-30)); }
