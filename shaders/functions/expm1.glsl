// exp(x) - 1, keeping the digits of a small x.
vec4 expm1(vec4 x) {
  vec4 series = x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x * (1.0 / 120.0 + x * (1.0 / 720.0))))));
  return mix(series, exp(x) - 1.0, greaterThan(abs(x), vec4(0.3)));
}
