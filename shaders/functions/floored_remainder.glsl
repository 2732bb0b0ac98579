// Has the sign of the divisor, which may be infinite.
vec4 floored_remainder(vec4 a, vec4 b) {
  vec4 rest = truncated_remainder(a, b);
  return mix(rest, rest + b, lessThan(sign(rest) * sign(b), vec4(0.0)));
}
