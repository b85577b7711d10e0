// How a dispatch waits for small inputs that another is still computing. Their memory starts as ABSENT in each 16 bits,
// so the data is its own signal, and neither side needs a fence. EACH_AWAITED gives an action each input: its copy in
// shared memory, its address, its words, how many of them an invocation has, and whether they hold fp16 numbers.

layout(buffer_reference, buffer_reference_align = 16, std430) readonly buffer AwaitedWords { volatile uvec4 at[]; };

// Several milliseconds, where a wait should be microseconds. A software GPU runs one dispatch at a time.
const int MOST_POLLS = SOFTWARE != 0 ? 4 : 1 << 15;

bool is_absent(uvec4 word, int halves) {
  if (halves == 0) return any(equal(word, uvec4(uint(ABSENT) * 0x10001u)));
  return any(equal(word >> 16, uvec4(ABSENT))) || any(equal(word & 0xffffu, uvec4(ABSENT)));
}

#define OWN_WORD (gl_LocalInvocationID.x + lane * THREADS)
#define PROBE(copy, source, words, own, halves) is_absent(AwaitedWords(source).at[workgroup % words], halves)
#define DECLARE_WORDS(copy, source, words, own, halves) uvec4 copy##_loaded[own];
#define LOAD_WORDS(copy, source, words, own, halves) \
  EACH_LANE(own) copy##_loaded[lane] = AwaitedWords(source).at[min(OWN_WORD, words - 1)];
#define CHECK_WORDS(copy, source, words, own, halves) \
  EACH_LANE(own) missing |= uint(is_absent(copy##_loaded[lane], halves));
#define CLEAR_WORDS(copy, source, words, own, halves) EACH_LANE(own) copy##_loaded[lane] = uvec4(0);
#define COPY_WORDS(copy, source, words, own, halves) \
  EACH_LANE(own) if (OWN_WORD < words) copy[OWN_WORD] = copy##_loaded[lane];

// If it gives up, it leaves zeros, so that the dispatches after it need not wait as long.
bool copy_awaited(uint workgroup) {
  int polls = 0;
  // Only one invocation polls until the data starts to come, or the loads would slow the dispatches at work.
  if (gl_LocalInvocationID.x == 0) {
    while (LATEST_AWAITED(PROBE) && polls < MOST_POLLS) polls++;
  }
  barrier();
  EACH_AWAITED(DECLARE_WORDS)
  uint missing;
  do {
    missing = 0;
    EACH_AWAITED(LOAD_WORDS)
    EACH_AWAITED(CHECK_WORDS)
  } while (missing != 0 && ++polls < MOST_POLLS);
  if (missing != 0) {
    EACH_AWAITED(CLEAR_WORDS)
  }
  EACH_AWAITED(COPY_WORDS)
  barrier();
  return missing == 0;
}
