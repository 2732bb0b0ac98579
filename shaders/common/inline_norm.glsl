// Stands in for the memory of a norm's result: a slice of it is computed when it is read, from the whole of its row.
uniform int norm_slices${number};
uniform float norm_epsilon${number};

vec4 get_norm${number}(int row) {
  int slice = peel(row, norm_slices${number});
  int start = locate_norm_source${number}(row);
  vec4 squares = vec4(0.0);
  for (int first = 0; first < norm_slices${number}; first += ${turn}) {
    unroll(i, ${turn}) {
      vec4 next = fetch_norm_source${number}(start, first + i);
      squares += next * next;
    }
  }
  float mean_square = dot(squares, vec4(1.0)) / float(4 * norm_slices${number});
  vec4 value = fetch_norm_source${number}(start, slice) / sqrt(mean_square + norm_epsilon${number});
${code}  return result;
}
