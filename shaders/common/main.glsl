// The end of every kernel. Invocations are numbered in one run, and a dispatch may cover any part of it.
uniform int first_invocation;
uniform int invocation_limit;
#if team
uniform int last_team;
#endif

void unpack_uniforms();

void main() {
  unpack_uniforms();
  uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  first_in_group = first_invocation + int(group * gl_WorkGroupSize.x);
  int id = first_in_group + int(gl_LocalInvocationID.x);
#if team
  // The spare teams of the last group must reach its barriers too, so they repeat the last team's work.
  if (id < invocation_limit) run(min(id, last_team * ${team} + id % ${team}));
#else
  if (id < invocation_limit) run(id);
#endif
#if can_fault
  publish_fault();
#endif
}
