// max(x, 0) + log(1 + exp(-|x|)). Where the sum is over the root of two, half of it is near one.
vec4 softplus(vec4 x) {
  vec4 small = exp(-abs(x));
  bvec4 halved = greaterThan(small, vec4(0.41421356));
  return relu(x) + log_near_one(mix(small, 0.5 * small - 0.5, halved)) + 0.693147181 * vec4(halved);
}
