// Element-wise work on an operand whose elements are in order along another axis than the result's channels. The source
// is that operand with the two swapped. Each invocation turns a block of 4 x 4 in registers; eight neighbours read a run
// of the source together, and those eight apart write a run of the result.
uniform int slices;
uniform int channels;
uniform int inner_rows; // between the two axes
uniform int places;     // along the other axis
uniform int band;       // eight of its slices, or all
uniform int bands;

void run(int id) {
  int source_slice = peel(id, band);
  int slice = peel(id, slices);
  source_slice += band * peel(id, bands);
  int inner = peel(id, inner_rows);
  if (4 * source_slice >= places) return;

  ${vector} block[4];
  unroll(lane, 4) {
    block[lane] = load_source((id * channels + min(4 * slice + lane, channels - 1)) * inner_rows + inner, source_slice);
  }
  unroll(lane, 4) {
    int place = 4 * source_slice + lane;
    ${vector} turned = ${vector}(block[0][lane], block[1][lane], block[2][lane], block[3][lane]);
    if (place < places) finish((id * places + place) * inner_rows + inner, slice, turned);
  }
}
