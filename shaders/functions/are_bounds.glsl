// Which integers stand in for int64's least and greatest values.
bvec4 are_bounds(ivec4 x) { return equal(max(x, ~x) * has_bounds, ivec4(2147483647)); }
