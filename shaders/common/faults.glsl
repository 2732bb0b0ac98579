// The fault word, for a kernel that can meet something that has no right result. An invocation only notes its first
// fault, and goes on within its own memory. It touches the word as it ends, and only the run's first fault stays there.
layout(std430, binding = ${binding}) buffer Fault {
  int fault_code;
  int fault_value;
  int fault_limit;
};
uniform int first_fault_code;
uniform int has_bounds; // 1 if this run's integers may stand in for int64's bounds
const int ${kinds};

// In `finish`, the lanes of the slice that are not padding.
#define RESULT_LANES lessThan(LANES, ivec4(result_channels - 4 * slice))

ivec3 noted_fault = ivec3(0);

void report_fault(int kind, int value, int limit) {
  if (noted_fault.x == 0) noted_fault = ivec3(kind, value, limit);
}

void report_lanes(int kind, bvec4 faulty, bvec4 lanes) {
  if (any(mix(bvec4(false), faulty, lanes))) report_fault(kind, 0, 0);
}

void publish_fault() {
  if (noted_fault.x == 0) return;
  if (atomicCompSwap(fault_code, 0, first_fault_code + noted_fault.x) != 0) return;
  fault_value = noted_fault.y;
  fault_limit = noted_fault.z;
}
