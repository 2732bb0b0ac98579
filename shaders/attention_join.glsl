// Joins the parts of attention whose keys were split across groups. A part has a row's weighted sums, and after them a
// slice with its largest score, the total of its weights, and how many of the row's parts were written.
#include common/weighted_sums
uniform int slices;
uniform int parts;

void run(int id) {
  int slice = peel(id, slices);
  int first_row = id * parts;
  vec4 first = load_source(first_row, slices);
  vec4 sum = load_source(first_row, slice);
  float largest = first.x;
  float total = first.y;
  int written = int(first.z);
  for (int part = 1; part < written; part += ${parts_a_turn}) {
    vec2 measures[${parts_a_turn}];
    vec4 sums[${parts_a_turn}];
    float top = largest;
    unroll(n, ${parts_a_turn}) {
      int start = locate_source(first_row + min(part + n, written - 1));
      measures[n] = fetch_source(start, slices).xy;
      sums[n] = fetch_source(start, slice);
      top = max(top, measures[n].x);
    }
    float shrink = exp(largest - top);
    largest = top;
    sum *= shrink;
    total *= shrink;
    unroll(n, ${parts_a_turn}) {
      float weight = part + n < written ? exp(measures[n].x - top) : 0.0;
      sum += sums[n] * weight;
      total += measures[n].y * weight;
    }
  }
  finish(id, slice, weighted_mean(sum, total));
}
