// Attention of a few queries, as in decoding, whose time goes on reading the keys and values. A workgroup takes one
// query through one of PARTS parts of the keys. A group of WIDTH invocations shares a key, a pack to each, and has a
// softmax of its own until the end. The result is not yet divided, and a last pack has its highest score and its total
// weight, for MergeParts.

const int KEY_PACKS = (KEY_DEPTH + 7) / 8, VALUE_PACKS = (VALUE_DEPTH + 7) / 8, GROUPS = THREADS / WIDTH;

shared float products[TURNS][THREADS];
shared float highests[GROUPS];
// Each group's sums and then its total, which are added up in two stages, the first of which leaves BANDS rows.
const int COLUMNS = 2 * WIDTH + 1, BANDS = min(GROUPS, 4);
shared vec4 shares[GROUPS][COLUMNS];

void compute(uint workgroup) {
  const uint head = workgroup / query_count, thread = gl_LocalInvocationID.x;
  const int query = int(workgroup % query_count), group = int(thread / WIDTH), pack = int(thread % WIDTH);
#if CACHED
  // The keys are a cache, of which `cached` rows count, and then the queries' own. Only those that it sees are shared
  // out.
  const int cached = load_start(head, 0, 0)[0], unused = key_count - query_count - cached;
  const int seen = cached + query + 1, oldest = max(seen - window, 0), share = (seen - oldest + PARTS - 1) / PARTS;
  const int first = oldest + int(head % PARTS) * share, end = min(first + share, seen);
#else
  const int cached = 0, unused = 0;
  const int first = int(head % PARTS) * keys_a_part, end = min(first + keys_a_part, key_count);
#endif
  const int key_start = min(pack, KEY_PACKS - 1) * 8, value_start = min(pack, VALUE_PACKS - 1) * 8;
  const float[8] own = load_query(head, query, key_start);

  float highest = -3.40282347e38, total = 0.0;
#if HAS_SINKS
  if (head % PARTS == 0 && group == 0) highest = load_sink(head, 0, 0)[0], total = 1.0;
#endif
  float[8] sums = {};
  [[dont_unroll]] for (int next = first; next < end; next += TURNS * GROUPS) {
    float[8] keys[TURNS], values[TURNS];
    vec2 scalings[TURNS];
    LONG_LOOP for (int turn = 0; turn < TURNS; turn++) {
      const int key = min(next + turn * GROUPS + group, end - 1), row = key < cached ? key : key + unused;
      keys[turn] = load_key(head, row, key_start);
      values[turn] = load_value(head, row, value_start);
      scalings[turn] = vec2(load_factor(head, query, key)[0], load_bias(head, query, key)[0]);
    }
    if (next > first) barrier();
    [[unroll]] for (int turn = 0; turn < TURNS; turn++) {
      float product = 0.0;
      EACH_LANE(8) product += pack * 8 + lane < KEY_DEPTH ? own[lane] * keys[turn][lane] : 0.0;
      products[turn][thread] = product;
    }
    barrier();
    [[unroll]] for (int turn = 0; turn < TURNS; turn++) {
      float score = 0.0;
      for (int other = 0; other < KEY_PACKS; other++) score += products[turn][group * WIDTH + other];
#if CAPS
      score = hyperbolic_tangent(score * scalings[turn].x / softcap) * softcap / scalings[turn].x;
#endif
      score = next + turn * GROUPS + group < end ? score_of(score, scalings[turn].x, scalings[turn].y) : -INFINITE;
      const float raised = max(highest, score), shrinking = exp(highest - raised), weight = exp(score - raised);
      highest = raised;
      total = total * shrinking + weight;
      EACH_LANE(8) sums[lane] = sums[lane] * shrinking + weight * values[turn][lane];
    }
  }

  if (pack == 0) highests[group] = highest;
  barrier();
  float raised = highest;
  for (int other = 0; other < GROUPS; other++) raised = max(raised, highests[other]);
  const float shrinking = exp(highest - raised);
  if (pack == 0) shares[group][2 * WIDTH] = vec4(total * shrinking);
  EACH_LANE(2) shares[group][lane * WIDTH + pack] = quad_of(sums, 4 * lane) * shrinking;
  barrier();
  for (uint item = thread; item < BANDS * COLUMNS; item += THREADS) {
    vec4 sum = vec4(0.0);
    EACH_LANE((GROUPS + BANDS - 1) / BANDS) {
      const uint other = lane * BANDS + item / COLUMNS;
      if (GROUPS % BANDS == 0 || other < GROUPS) sum += shares[other][item % COLUMNS];
    }
    shares[item / COLUMNS][item % COLUMNS] = sum;
  }
  barrier();
  if (thread > VALUE_PACKS) return;
  vec4 low = vec4(0.0), high = vec4(0.0);
  EACH_LANE(BANDS) {
    low += shares[lane][thread == VALUE_PACKS ? 2 * WIDTH : pack];
    high += shares[lane][WIDTH + pack];
  }
  store_pack(head, query, int(thread) * 8,
             from_quads(thread == VALUE_PACKS ? vec4(raised, low.x, 0.0, 0.0) : low, high));
}
