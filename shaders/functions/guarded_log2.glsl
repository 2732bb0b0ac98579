vec4 guarded_log2(vec4 x) {
  vec4 twos;
  vec4 rest = split_log(x, twos);
  return twos + rest * 1.44269504;
}
