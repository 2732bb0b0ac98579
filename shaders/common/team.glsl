// A team of ${team} invocations that share one reduction. They are neighbours in their work group, take turns at
// neighbouring elements, and combine their totals by halving in shared memory.
#if teamed
shared ${vector} team_totals[${group_size}];

#define TEAM_COMBINE(name, combination) ${vector} name(int member, ${vector} total) { \
  unroll(level, ${team_levels}) { \
    team_totals[gl_LocalInvocationID.x] = total; \
    memoryBarrierShared(); \
    barrier(); \
    ${vector} next = team_totals[gl_LocalInvocationID.x ^ (1u << level)]; \
    total = combination; \
    memoryBarrierShared(); \
    barrier(); \
  } \
  return total; \
}
#else
#define TEAM_COMBINE(name, combination) ${vector} name(int member, ${vector} total) { return total; }
#endif
