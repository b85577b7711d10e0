// Brings patches of fp16 pixels into shared memory, in two halves, so that other work can hide the wait between them.
// Without PREFETCHES the second half does it all, a pack at a time, and no register is held meanwhile.

#include "patch.glsl"

// The patch, and from SPILL_START on the sums on their way to the store.
shared uvec4 staged[SHARED_WORDS];
Fetched fetched[PREFETCHES != 0 ? FETCHES : 1];

// A pack of a patch.
struct Place {
  uint line, pack;
};

// Each line starts with RUNS runs of RUN packs. There an invocation keeps its column from one fetch to the next, so the
// addresses share their registers. The packs that are left come last. A line past the patch means nothing to fetch.
Place find_place(uint fetch) {
  const uint LINES = THREADS / RUN, TURNS_A_RUN = (PATCH_HEIGHT + LINES - 1) / LINES;
  const uint LEFT = max(LINE_PACKS - RUNS * RUN, 1);
  const uint thread = gl_LocalInvocationID.x % THREADS;
  if (fetch < RUNS * TURNS_A_RUN) {
    return Place(fetch % TURNS_A_RUN * LINES + thread / RUN, fetch / TURNS_A_RUN * RUN + thread % RUN);
  }
  const uint index = (fetch - RUNS * TURNS_A_RUN) * THREADS + thread;
  return Place(index / LEFT, RUNS * RUN + index % LEFT);
}

// Starts the loads of a patch, if it is wanted. Nothing waits for them until stage_fetched().
void fetch(Tile tile, int stage, bool wanted) {
#if PREFETCHES
  const Fetched nothing = {};
  LONG_LOOP for (uint i = 0; i < FETCHES; i++) fetched[i] = nothing;
  if (!wanted) return;
  LONG_LOOP for (uint i = 0; i < FETCHES; i++) {
    const Place place = find_place(i);
    const Source source = find_source(tile, stage, place.line, place.pack);
    if (place.line < PATCH_HEIGHT && source.lanes > 0) {
      fetched[i] = start_load(tile.picture, source.channel, source.y, source.x);
    }
  }
#endif
}

void stage_fetched(Tile tile, int stage) {
#if PREFETCHES
  LONG_LOOP for (uint i = 0; i < FETCHES; i++) {
    const Place place = find_place(i);
#else
  const uint i = 0;
  [[dont_unroll]] for (uint index = gl_LocalInvocationID.x; index < PATCH_HEIGHT * LINE_PACKS; index += THREADS) {
    const Place place = Place(index / LINE_PACKS, index % LINE_PACKS);
#endif
    const Source source = clamped(find_source(tile, stage, place.line, place.pack));
    const int lanes = place.line < PATCH_HEIGHT ? source.lanes : 0;
#if !PREFETCHES
    const Fetched nothing = {};
    fetched[i] = nothing;
    if (lanes > 0) fetched[i] = start_load(tile.picture, source.channel, source.y, source.x);
#endif
    const uint word = place.line * LINE_WORDS + place.pack / CHUNK_PACKS * PIXEL_WORDS + place.pack % CHUNK_PACKS;
#if SPLITS_OPERANDS
    if (IN_CHANNELS % 8 != 0) EACH_LANE(8) fetched[i][lane] = lane < lanes ? fetched[i][lane] : 0.0;
    const uvec4[2] terms = split_pixels(fetched[i]);
    if (place.line < PATCH_HEIGHT) EACH_LANE(2) staged[word + lane * CHUNK_PACKS] = terms[lane];
#else
    is_padding = lanes == 0;
    uvec4 halves = finish_load(fetched[i], tile.picture, source.channel, source.y, source.x);
    is_padding = false;
    if (IN_CHANNELS % 8 != 0) {
      halves = first_lanes(halves, lanes);
    } else if (SPLITS_LOAD != 0) {
      halves = lanes > 0 ? halves : uvec4(0);
    }
    if (place.line < PATCH_HEIGHT) staged[word] = halves;
#endif
  }
}

// Makes the first patch ready.
void stage_first(Tile tile) {
  stage_vectors();
  if (SPLITS_LOAD != 0) barrier();
  stage_fetched(tile, 0);
  barrier();
}

// Makes the next patch ready, once all subgroups are done with the one before.
void stage_next(Tile tile, int stage) {
  barrier();
  stage_fetched(tile, stage);
  barrier();
}
