// sin(x + quarters * pi / 2). GLSL's own may be off by 5e-4, and by anything far from zero. Pi is taken away in three
// parts, through a minimum that the compiler cannot merge across; far out, their products would be rounded.
vec4 sine(vec4 x, float quarters) {
  vec4 half_turns = roundEven(x * 0.318309886 + 0.5 * quarters);
  vec4 multiple = half_turns - 0.5 * quarters;
  vec4 rest = min(min(x - multiple * 3.140625, 8e3) - multiple * 9.67502594e-4, 4.0) - multiple * 1.50995799e-7;
  rest = mix(rest, -rest, equal(fract(0.5 * half_turns), vec4(0.5)));

  bvec4 far = greaterThanEqual(abs(x), vec4(8192.0));
  if (any(far)) {
    ivec4 turns = ivec4(phase(x)) + (int(quarters) << 30);
    vec4 far_rest = vec4(turns << 1) * (3.14159265 / 4294967296.0);
    rest = mix(rest, mix(far_rest, -far_rest, lessThan(turns + (1 << 30), ivec4(0))), far);
  }
  vec4 square = rest * rest;
  vec4 tail = -1.0 / 5040.0 + square * (1.0 / 362880.0 - square * (1.0 / 39916800.0));
  vec4 series = rest * (1.0 + square * (-1.0 / 6.0 + square * (1.0 / 120.0 + square * tail)));
  return mix(series, vec4(NAN), equal(biased_exponent(x), ivec4(255)));
}
