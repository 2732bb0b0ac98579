// Running sums or products along an axis, in runs of ${run} places. A longer axis takes two passes: the first gives only
// each run's total, and the second starts each run from the running total of those before it.
uniform int slices;
uniform int inner_rows;
uniform int places;
uniform int runs;
uniform ${scalar} identity;

void run(int id) {
  int slice = peel(id, slices);
  int run_row = id;
  int inner = peel(id, inner_rows);
  int first = peel(id, runs) * ${run};

  ${vector} total = ${vector}(identity);
#if carried
  if (first > 0) total = load_totals(run_row - inner_rows, slice);
#endif
  int row = (id * places + first) * inner_rows + inner;
  for (int left = min(places - first, ${run}); left > 0; left--) {
    ${vector} next = load_source(row, slice);
    total = ${combine};
#if running
    finish(row, slice, total);
#endif
    row += inner_rows;
  }
#if !running
  finish(run_row, slice, total);
#endif
}
