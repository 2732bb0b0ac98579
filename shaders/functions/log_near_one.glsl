// The logarithm of 1 + x, for x from -0.3 to 0.42, as twice the inverse hyperbolic tangent of x / (2 + x).
vec4 log_near_one(vec4 x) {
  vec4 ratio = x / (2.0 + x), square = ratio * ratio;
  vec4 tail = square * (2.0 / 3.0 + square * (0.4 + square * (2.0 / 7.0 + square * (2.0 / 9.0))));
  return x - ratio * (x - tail);
}
