// Puts the best `count` entries of a tournament's round in order. They all lie in the runs of the next round's best,
// and none is worse than the last of those. A group of 64 gathers a row's few that pass, and ranks them by counting.
#include common/order
uniform int span; // a row's elements or entries
uniform int count;
uniform int run_length;
uniform int run_elements; // how many of the row's elements one run stands for

shared ivec2 candidates[${capacity}];
shared int candidate_count;

ivec2 entry_at(int row, int at) {
#if entries
  return load_source(row * span + at, 0).xy;
#else
  return ivec2(at, keys_of(load_source(row * span + at, 0)).x);
#endif
}

void run(int id) {
  int member = id & 63;
  int row = first_in_group >> 6;

#if narrowed
  if (member == 0) candidate_count = 0;
  memoryBarrierShared();
  barrier();
  ivec2 threshold = load_winners(row * count + count - 1, 0).xy;
  for (int index = member; index < count * run_length; index += 64) {
    int winner = index;
    int within = peel(winner, run_length);
    int at = load_winners(row * count + winner, 0).x / run_elements * run_length + within;
    ivec2 entry = entry_at(row, min(at, span - 1));
    if (at < span && !is_better(threshold, entry)) candidates[atomicAdd(candidate_count, 1)] = entry;
  }
#else
  if (member == 0) candidate_count = span;
  for (int at = member; at < span; at += 64) candidates[at] = entry_at(row, at);
#endif
  memoryBarrierShared();
  barrier();

  int gathered = candidate_count;
  for (int own = member; own < gathered; own += 64) {
    ivec2 entry = candidates[own];
    int rank = 0;
    for (int other = 0; other < gathered && rank < count; other++) rank += int(is_better(candidates[other], entry));
    if (rank < count) finish(row * count + rank, 0, entry.xyxy);
  }
}
