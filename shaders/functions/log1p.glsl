// log(1 + x), keeping the digits of a small x.
vec4 log1p(vec4 x) { return mix(guarded_log(1.0 + x), log_near_one(x), lessThan(abs(x), vec4(0.3))); }
