// Element-wise maps side by side: each has the next run of the invocations. See common/mapping.glsl.
${mappings}
void run(int id) {
${calls}
}
