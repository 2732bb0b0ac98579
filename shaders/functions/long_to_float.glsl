// As floats, with int64's bounds at their true size. It takes `lanes` as the checks do.
vec4 long_to_float(ivec4 x, bvec4 lanes) { return vec4(x) * mix(vec4(1.0), vec4(4294967296.0), are_bounds(x)); }
