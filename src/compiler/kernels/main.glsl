// What every shader ends with. Workgroups are numbered along one line, which is folded to fit a dispatch's limits.
// A slice of time runs a range of that line.

void main() {
  const uint workgroup = first_workgroup + gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  if (workgroup >= end_workgroup) return;
#ifdef PREPARES
  prepare(workgroup);
#endif
#if AWAITS
  const bool has_stalled = !copy_awaited(workgroup);
#endif
  compute(workgroup);
#if CHECKS_RANGE
  if (largest_rounded > 65504.0) Uint32sOut(overflow_flags).at[overflow_index] = 1;
#endif
#if AWAITS
  if (has_stalled) Uint32sOut(overflow_flags).at[overflow_index] = STALL_FLAG;
#endif
#ifdef NAN_REPORT_OFFSET
  if (found_nan) Uint32sOut(overflow_flags).at[overflow_index + NAN_REPORT_OFFSET] = 2;
#endif
}
