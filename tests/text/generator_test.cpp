// The plans and memory of a generator, and its C API. tests/python/test_generator.py compares its texts.

#include "inframe/generator.h"

#include <fmt/format.h>

#include "c/calls.hpp"
#include "compiler/compile.hpp"
#include "generation/step_graph.hpp"
#include "operators/parse_model.hpp"
#include "plan/barriers.hpp"
#include "plan/slicer.hpp"
#include "support/support.hpp"

namespace inframe::test {
namespace {

constexpr std::string_view eight_words = "[UNK]\n[PAD]\n[CLS]\n[SEP]\na\nb\nc\nd\n";

constexpr std::string_view fused_attention = R"(
  counts = ReduceSum<keepdims = 0>(attention_mask, one) lasts = Sub(counts, one) narrow = Cast<to = 6>(lasts)
  total = Shape<start = 1>(attention_mask)
  y, present_0, present_1 = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 1, do_rotary = 1>(
      q, x, x, past_0, past_1, narrow, total, angles, angles))";

constexpr std::string_view spelt_attention = R"(
  x2 = Unsqueeze(x, one) other = Sigmoid(x2) k = Mul(x2, other)
  present_0 = Concat<axis = 2>(past_0, k) present_1 = Concat<axis = 2>(past_1, x2)
  k2 = Unsqueeze(present_0, two) k3 = Expand(k2, twice) k4 = Reshape(k3, heads) k5 = Transpose<perm = [0, 1, 3, 2]>(k4)
  v2 = Unsqueeze(present_1, two) v3 = Expand(v2, twice) v4 = Reshape(v3, heads)
  q2 = Reshape(q, heads) scores = MatMul(q2, k5) weights = Softmax(scores) y2 = MatMul(weights, v4) y = Reshape(y2, flat))";

/// Its tied embedding makes the likeliest token the one before, and has 2^16 entries.
Model decoder_with(std::string_view attention, std::string_view type = "float", std::string_view attended = "y") {
  return parse_model(fmt::format(R"(
    decoder (int64[b, n] input_ids, int64[b, t] attention_mask, int64[b, n] position_ids, {0}[b, 1, p, 16] past_0,
             {0}[b, 1, p, 16] past_1) => ({0}[b, n, 4096] logits, {0}[b, 1, t, 16] present_0, {0}[b, 1, t, 16] present_1)
    <int64[1] one = {{1}}, int64[1] two = {{2}}, int64[5] twice = {{1, 1, 2, 1, 1}}, int64[4] heads = {{1, 2, -1, 16}},
     int64[3] flat = {{1, -1, 32}}, int64[2] table_size = {{4096, 16}}, int64[2] angles_size = {{4096, 8}}> {{
      zeros = ConstantOfShape(table_size) eye = EyeLike(zeros) table = CastLike(eye, past_0)
      ones = ConstantOfShape<value = float[1] {{0.5}}>(angles_size) angles = CastLike(ones, past_0)
      x = Gather(table, input_ids) q = Concat<axis = 2>(x, x)
      {1}
      mixed, unused = Split<axis = 2, num_outputs = 2>({2}) few = Tanh(mixed) both = Add(x, x) sum = Add(both, few)
      turned = Transpose(table) logits = MatMul(sum, turned)
    }})",
                                 type, attention, attended));
}

TEST(GeneratorPlan, NeverCopiesTheCacheNorATiedEmbedding) {
  for (const std::string_view attention : {fused_attention, spelt_attention}) {
    for (const std::string_view type : {"float", "float16"}) {
      const Model model = decoder_with(attention, type);
      const generation::DecoderSetup setup{
          .model = model, .signature = generation::signature_of(model), .context_length = 4096, .vocabulary = 4096};
      const Plan plan = compiler::compile(step_graph(setup, {.draws = true}), {.int64 = true}, {});
      EXPECT_EQ(find_hazard(plan), std::nullopt);
      const std::size_t cache_bytes = cache_spec(setup, setup.signature.caches[0]).byte_size();
      EXPECT_LT(plan.arena_bytes, cache_bytes / 2) << attention << type;
      std::set<ConstantKey> tables;
      for (const Block& block : plan.blocks) {
        if (block.space == Space::constant && element_count(block.spec.shape) == 4096 * 16)
          tables.insert(block.constant.key());
      }
      EXPECT_EQ(tables.size(), 1) << attention << type;
      for (const Dispatch& dispatch : plan.dispatches) {
        if (dispatch.kernel != "write_rows") continue;
        EXPECT_EQ(divisible_workgroups(dispatch), 1);
      }
    }
  }
}

TEST(GeneratorPlan, HasNoBarrierBetweenBriefLayersWhereDispatchesStartInOrder) {
  const Model model = decoder_with(std::string(fused_attention) + R"(
    square = Constant<value = int64[2] {32, 32}>() weights = ConstantOfShape<value = float[1] {0.5}>(square)
    y1 = MatMul(y, weights) y2 = MatMul(y1, weights) y3 = MatMul(y2, weights))",
                                   "float", "y3");
  const generation::DecoderSetup setup{
      .model = model, .signature = generation::signature_of(model), .context_length = 64, .vocabulary = 4096};
  const auto waits = [&](const Architecture& architecture, const compiler::CompileOptions& options) {
    const Target target{.architecture = architecture, .matrix = {{16, 16, 16}}, .int64 = true};
    const Plan plan = compiler::compile(step_graph(setup, {.draws = true}), target, options);
    EXPECT_EQ(find_hazard(plan), std::nullopt);
    return std::ranges::count_if(plan.dispatches, [](const Dispatch& dispatch) {
      return !dispatch.barrier_before && std::ranges::any_of(dispatch.bindings, &Binding::awaited);
    });
  };
  EXPECT_GE(waits(architectures::nvidia, {.may_await = true}), 3);
  EXPECT_EQ(waits(architectures::nvidia, {.overlap = false, .may_await = true}), 0);
  EXPECT_EQ(waits(architectures::nvidia, {}), 0);
  EXPECT_EQ(waits(architectures::rdna3, {.may_await = true}), 0);
}

TEST(Generator, WithAChunkTakesNoDeviceMemoryAfterItsConstructor) {
  Generator generator(decoder_with(fused_attention), Tokenizer::from_vocabulary(eight_words),
                      {.device = {{"vulkan"}}, .context_length = 64, .prompt_chunk = 4});
  const MemoryUse before = generator.choice().device->memory();
  for (const std::size_t length : {1, 3, 30}) {
    generator.start(std::vector<std::int64_t>(length, 5), {.max_tokens = 20});
    while (!generator.done()) {
      EXPECT_EQ(generator.next(), " b");
      EXPECT_EQ(generator.choice().device->memory().current_bytes, before.current_bytes);
    }
    EXPECT_EQ(generator.tokens().size(), 20);
  }
}

TEST(CGenerator, GivesTextByTokenOrByFrameAndRefusesWhatIsWrong) {
  const auto tokenizer = made(inframe_tokenizer_release, inframe_tokenizer_from_vocabulary, text(eight_words), nullptr);
  const InframeSessionOptions session{.struct_size = sizeof session, .runtimes = "vulkan"};
  const InframeGeneratorOptions options{.struct_size = sizeof options, .session = &session, .context_length = 8};
  const auto generator = made(inframe_generator_release, inframe_generator_create,
                              handle_of(decoder_with(fused_attention)).get(), tokenizer.get(), &options);
  const InframeGeneratorReport* report = nullptr;
  ok(inframe_generator_report(generator.get(), &report));
  EXPECT_EQ(report->context_length, 8);

  const InframeGenerated* generated = nullptr;
  ok(inframe_generator_start(generator.get(), text("a"), nullptr));  // It ends in [SEP].
  ok(inframe_generator_next(generator.get(), &generated));
  EXPECT_EQ(generated->finish_reason, INFRAME_FINISH_STOP_TOKEN);

  const std::array<std::int64_t, 5> prompt{4, 4, 4, 4, 6};
  ok(inframe_generator_start_tokens(generator.get(), prompt.data(), prompt.size(), nullptr));
  std::string whole;
  do {
    ok(inframe_generator_advance(generator.get(), 5, &generated));
    whole += letters_of(generated->text);
  } while (generated->finish_reason == INFRAME_FINISH_NONE);
  EXPECT_EQ(whole, " c c c");
  EXPECT_EQ(generated->finish_reason, INFRAME_FINISH_CONTEXT_FULL);
  EXPECT_EQ(std::vector(generated->tokens, generated->tokens + generated->token_count),
            std::vector<std::int64_t>(3, 6));

  EXPECT_TRUE(
      test::refused(inframe_generator_start(generator.get(), text("a b c d a b"), nullptr), "context's length is 8"));
  EXPECT_TRUE(test::refused(inframe_generator_advance(generator.get(), 0, &generated), "budget"));
  EXPECT_TRUE(test::refused(inframe_generator_stop(nullptr), "'generator' is null"));
}

}  // namespace
}  // namespace inframe::test
