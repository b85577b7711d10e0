// Reduces the entries of each column, a column being an entry or a pack of the result. A workgroup takes one part of
// COLUMNS columns. The invocations of a column take that part's entries in turn, then combine their totals as a tree.

const uint DEPTH = THREADS / COLUMNS;

struct Total {
  float count;
  Number value[LANES];  // With MOMENTS, the mean.
#if MOMENTS
  float squares[LANES];  // The sum of squared deviations from the mean.
#endif
};

shared Total totals[THREADS];

Total total_of(uint column, uint entry) {
  Total total;
#if MERGES
  total.count = load_entry(column, entry, 0)[0];
  total.value = load_entry(column, entry, 1);
  total.squares = load_entry(column, entry, 2);
#else
  total.count = 1.0;
  total.value = load_entry(column, entry, 0);
#if MOMENTS
  EACH_LANE(LANES) total.squares[lane] = 0.0;
#endif
#endif
  return total;
}

void add(inout Total total, Total other) {
  const float count = total.count + other.count;
#if MOMENTS
  // Chan, Golub and LeVeque's update, which keeps its precision where the mean is far larger than the deviation.
  const float share = other.count / count;
  EACH_LANE(LANES) {
    const float difference = other.value[lane] - total.value[lane];
    total.value[lane] += difference * share;
    total.squares[lane] += other.squares[lane] + difference * difference * (total.count * share);
  }
#else
  EACH_LANE(LANES) total.value[lane] = COMBINE(total.value[lane], other.value[lane]);
#endif
  total.count = count;
}

#if MOMENTS && !MERGES
// An invocation's own entries are summed as deviations from its first, which takes no division for each.
Number origin[LANES];

void start_own(inout Total total) {
  origin = total.value;
  EACH_LANE(LANES) total.value[lane] = 0.0;
}

void add_own(inout Total total, Total other) {
  total.count += 1.0;
  EACH_LANE(LANES) {
    const float deviation = other.value[lane] - origin[lane];
    total.value[lane] += deviation;
    total.squares[lane] += deviation * deviation;
  }
}

void finish_own(inout Total total) {
  EACH_LANE(LANES) {
    const float shift = total.value[lane] / total.count;
    total.squares[lane] = larger(total.squares[lane] - shift * total.value[lane], 0.0);
    total.value[lane] = origin[lane] + shift;
  }
}
#else
#define start_own(total)
#define add_own add
#define finish_own(total)
#endif

void store_total(uint column, int part, Total total) {
#if MOMENTS
  float counts[LANES];
  EACH_LANE(LANES) counts[lane] = total.count;
  store_part(column, part, 0, counts);
  store_part(column, part, 1, total.value);
  store_part(column, part, 2, total.squares);
#else
  store_part(column, part, 0, total.value);
#endif
}

void compute(uint workgroup) {
  // Neighbouring invocations read neighbouring memory.
  const uint thread = gl_LocalInvocationID.x;
  const uint level = ALONG_MEMORY != 0 ? thread % DEPTH : thread / COLUMNS;
  const uint level_step = ALONG_MEMORY != 0 ? 1 : COLUMNS;
  const uint column_groups = (column_count + COLUMNS - 1) / COLUMNS;
  const uint column = workgroup % column_groups * COLUMNS + (ALONG_MEMORY != 0 ? thread / DEPTH : thread % COLUMNS);

  // The parts differ by one entry at most, so none is empty.
  const uint part = workgroup / column_groups;
  const uint shortest = entry_count / part_count, longer_parts = entry_count % part_count;
  const uint first = part * shortest + min(part, longer_parts);
  const uint entries = column < column_count ? shortest + uint(part < longer_parts) : 0;

  Total total;
  if (level < entries) {
    total = total_of(column, first + level);
    start_own(total);
    uint entry = level + DEPTH;
    for (; entry + 3 * DEPTH < entries; entry += 4 * DEPTH) {
      Total loaded[4];
      [[unroll]] for (uint i = 0; i < 4; i++)
        loaded[i] = total_of(column, first + entry + i * DEPTH);
      [[unroll]] for (uint i = 0; i < 4; i++)
        add_own(total, loaded[i]);
    }
    for (; entry < entries; entry += DEPTH) add_own(total, total_of(column, first + entry));
    finish_own(total);
  }

  for (uint upper = DEPTH / 2; upper > 0; upper /= 2) {
    if (level >= upper && level < min(2 * upper, entries)) totals[thread] = total;
    barrier();
    if (level < upper && level + upper < entries) add(total, totals[thread + upper * level_step]);
  }
  if (level == 0 && entries > 0) store_total(column, int(part), total);
}
