// The summary of a row of logits is three rows, with a slice for each run. The first two end with a copy of the
// settings, which saves a binding.
uniform int runs;
uniform int run_length; // in slices: an even number

const int LARGEST = 0;
const int WEIGHTS = 1; // their sum, relative to the largest
const int DRAWN = 2;   // the best score of all four lanes, and its index
const int SUMMARY_ROWS = 3;
