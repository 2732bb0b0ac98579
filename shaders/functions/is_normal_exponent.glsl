// 1 where a biased exponent is that of a normal float, and otherwise 0.
ivec4 is_normal_exponent(ivec4 exponent) { return ivec4(lessThan(uvec4(exponent - 1), uvec4(254))); }
