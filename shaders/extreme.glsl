// One round of a tournament: finds the best entry in each of a row's `runs`. The first round reads elements, a slice
// at a time, and later ones read the entries of the round before.
#include common/order
#include common/team
uniform int span; // a row's elements or entries
uniform int runs;
uniform int run_length;

TEAM_COMBINE(team_best, is_better(next.xy, total.xy) ? next : total)

void run(int id) {
  int member = id % ${team};
  id /= ${team};
  int row = id;
  int first = peel(row, runs) * run_length;
  int limit = min(first + run_length, span);

  ivec2 best = NO_ENTRY;
#if entries
  for (int at = first + member; at < limit; at += ${team}) {
    ivec2 entry = load_source(row * span + at, 0).xy;
    if (is_better(entry, best)) best = entry;
  }
#else
  int start = locate_source(row);
  for (int at = first + 4 * member; at < limit; at += 4 * ${team}) {
    ivec4 keys = keys_of(fetch_source(start, at >> 2));
    unroll(lane, 4) {
      ivec2 entry = ivec2(at + lane, keys[lane]);
      if (entry.x < limit && is_better(entry, best)) best = entry;
    }
  }
#endif
  ivec4 winner = team_best(member, best.xyxy);
  if (member == 0) finish(id, 0, winner);
}
