// A vector times encoded weights. A team makes one slice of the result, and its members take turns at chunks of 32
// places. A scale and an offset apply once to the sum of their span, not to each weight.
#include storage/encoded
#include common/team
uniform int slices;
uniform int first_slice; // of the result, since large weights come in parts
uniform int depth;
uniform int stripe;      // an eighth of the slices

TEAM_COMBINE(team_sum, total + next)

vec4 input_at(int source_start, int k) {
#if ragged
  vec4 value = fetch_source(source_start, min(k, (depth - 1) >> 2));
  return mix(vec4(0.0), value, lessThan(4 * k + LANES, ivec4(depth)));
#else
  return fetch_source(source_start, k);
#endif
}

void run(int id) {
  int member = id % ${team};
  int row = id / ${team};
#if teamed
  int slice = peel(row, slices);
#else
  // Eight neighbours each go through a stripe of the weights, in order, which a CPU can fetch ahead of them.
  int place = peel(row, 8 * stripe);
  int slice = min((place & 7) * stripe + (place >> 3), slices - 1);
#endif
  int source_start = locate_source(row);
  int start = slice * group_words;

  vec4 sum = vec4(0.0);
  for (int chunk = member; 32 * chunk < depth; chunk += ${team}) {
#if held
    hold_chunk(start, chunk);
#endif
    unroll(span, ${spans}) {
      vec4 products = vec4(0.0);
      vec4 inputs = vec4(0.0);
#if held
      unroll(i, ${span}) {
        vec4 next = input_at(source_start, 8 * chunk + span * ${span} + i);
        READ_CODES(span * ${span} + i)
        products += codes * next;
        inputs += next;
      }
#else
      int first = 8 * chunk + span * ${span};
      for (int k = first; k < min(first + ${span}, (depth + 3) >> 2); k++) {
        vec4 next = input_at(source_start, k);
        READ_CODES(k)
        products += codes * next;
        inputs += next;
      }
#endif
#if scaled
      mat2x4 scaling = scaling_at(start, min(8 * chunk + span * ${span}, (depth - 1) >> 2));
      sum += scaling[0] * products + scaling[1] * dot(inputs, vec4(1.0));
#else
      sum += products;
#endif
    }
  }
  sum = team_sum(member, sum);
  if (member == 0) finish(row, first_slice + slice, sum);
}
