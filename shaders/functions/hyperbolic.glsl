// The size of sinh or cosh, given its usual formula. That overflows a little before the result does.
vec4 hyperbolic(vec4 x, vec4 usual) { return mix(usual, exp(abs(x) - 0.69314718), greaterThan(abs(x), vec4(80.0))); }
