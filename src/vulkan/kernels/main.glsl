// What every shader ends with. Workgroups are numbered along one line, which is folded to fit a dispatch's limits.

void main() {
  const uint workgroup = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  if (workgroup >= workgroup_count) return;
  compute(workgroup);
#if CHECKS_RANGE
  if (largest_rounded > 65504.0) Uint32sOut(overflow_flags).at[overflow_index] = 1;
#endif
}
