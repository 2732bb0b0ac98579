vec4 guarded_log(vec4 x) {
  vec4 twos;
  vec4 rest = split_log(x, twos);
  return twos * 0.693145752 + (twos * 1.42860677e-6 + rest);
}
