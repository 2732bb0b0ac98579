// GLSL's root is undefined below zero, and may miss a whole number by a few units in the last place.
vec4 guarded_sqrt(vec4 x) {
  vec4 root = sqrt(x), whole = roundEven(root);
  return mix(mix(root, whole, equal(whole * whole, x)), vec4(NAN), lessThan(x, vec4(0.0)));
}
