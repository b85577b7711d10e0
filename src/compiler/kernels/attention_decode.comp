// Attention of a few queries, as in decoding, whose time goes on reading the keys and values. A workgroup takes one
// query through one of PARTS parts of the keys. A group of WIDTH invocations shares a key, a pack to each, and has a
// softmax of its own until the end. The result is not yet divided, and a last pack has its highest score and its total
// weight, for MergeParts.

const int KEY_PACKS = (KEY_DEPTH + 7) / 8, VALUE_PACKS = (VALUE_DEPTH + 7) / 8, GROUPS = THREADS / WIDTH;

shared float products[TURNS][THREADS];
shared float highests[GROUPS], totals[GROUPS];
shared vec4 shares[2][THREADS];

void compute(uint workgroup) {
  const uint head = workgroup / query_count, thread = gl_LocalInvocationID.x;
  const int query = int(workgroup % query_count), group = int(thread / WIDTH), pack = int(thread % WIDTH);
  const int first = int(head % PARTS) * keys_a_part, end = min(first + keys_a_part, key_count);
  const int key_start = min(pack, KEY_PACKS - 1) * 8, value_start = min(pack, VALUE_PACKS - 1) * 8;
  const float[8] own = load_query(head, query, key_start);

  float highest = -3.40282347e38, total = 0.0;
  float[8] sums = {};
  [[dont_unroll]] for (int next = first; next < end; next += TURNS * GROUPS) {
    float[8] keys[TURNS], values[TURNS];
    vec2 scalings[TURNS];
    LONG_LOOP for (int turn = 0; turn < TURNS; turn++) {
      const int key = min(next + turn * GROUPS + group, end - 1);
      keys[turn] = load_key(head, key, key_start);
      values[turn] = load_value(head, key, value_start);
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
  if (pack == 0) totals[group] = total * shrinking;
  EACH_LANE(2) shares[lane][thread] = quad_of(sums, 4 * lane) * shrinking;
  barrier();
  if (thread > VALUE_PACKS) return;
  vec4 low = vec4(0.0), high = vec4(0.0);
  total = 0.0;
  for (int other = 0; other < GROUPS; other++) {
    low += shares[0][other * WIDTH + pack];
    high += shares[1][other * WIDTH + pack];
    total += totals[other];
  }
  store_pack(head, query, int(thread) * 8,
             from_quads(thread == VALUE_PACKS ? vec4(raised, total, 0.0, 0.0) : low, high));
}
