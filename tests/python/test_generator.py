import time

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import inframe
from decoders import END, Shape, decoder, greedy_tokens, grouped_decoder, plain_decoder, random_weights, save

PROMPT = list(b"The lighthouse keeper")


def generator_for(model, runtime="vulkan", **options):
    folder = save(model, ".")
    parts = inframe.Model.load(folder / "model.onnx"), inframe.Tokenizer.load(folder)
    return inframe.Generator(*parts, runtime=runtime, **options)


def tokens_from(generator, prompt, count, **options):
    generator.generate(prompt, max_tokens=count, stop_tokens=[], **options)
    return generator.tokens


def spelling(data):
    """Scores that depend on nothing, for a model whose tokens are then only drawn."""
    scores = np.full(END + 1, -np.inf)
    scores[list(data)] = list(data.values())
    return plain_decoder(scores=scores)


@pytest.mark.parametrize("make", [grouped_decoder, plain_decoder])
def test_greedy_tokens_are_those_of_onnx_runtime_whatever_came_before(make, runtime):
    generator = generator_for(make(), runtime, context_length=48)
    first = tokens_from(generator, PROMPT, 12)
    assert first == greedy_tokens("model.onnx", PROMPT, 12)
    assert len(set(first)) > 6
    assert not generator.warnings
    # A next turn, a change in the middle, the same again, and a single token.
    for prompt in (PROMPT + first + list(b"and"), PROMPT[:9] + list(b" house"), PROMPT[:9] + list(b" house"), [7]):
        assert tokens_from(generator, prompt, 5) == greedy_tokens("model.onnx", prompt, 5)


@pytest.mark.parametrize("make", [grouped_decoder, plain_decoder])
def test_a_prompt_is_taken_in_chunks_up_to_the_end_of_the_context(make):
    generator = generator_for(make(), context_length=30, prompt_chunk=16, settings={"vulkan.fuse_stores": "off"})
    for prompt in (PROMPT, [*PROMPT[::-1], 1, 2, 3, 4, 5, 6, 7, 8]):
        assert tokens_from(generator, prompt, 100) == greedy_tokens("model.onnx", prompt, 30 - len(prompt))
        assert generator.finish_reason == "context_full"


@pytest.mark.parametrize(("bits", "dtype"), [(0, "float32"), (8, "float16")])
def test_other_weights_and_types_give_the_same_first_tokens(bits, dtype):
    generator = generator_for(grouped_decoder(bits, dtype))
    assert tokens_from(generator, PROMPT, 4) == greedy_tokens("model.onnx", PROMPT, 4)


def test_a_wide_layer_leaves_its_awaited_inputs_only_the_shared_memory_that_is_free():
    shape = Shape(layers=1, heads=1, key_heads=1, depth=32, positions=8)
    random = np.random.default_rng(0)
    # The state has 4,096 entries, and all else stays narrow.
    weights = {
        name: random.normal(0, 0.1, (4096, 32) if "o_proj" in name or "down" in name else (*narrow.shape[:-1], 4096))
        for name, narrow in random_weights(shape, 32, END + 1).items()
    }
    generator = generator_for(decoder(weights, shape))
    assert tokens_from(generator, [7], 2) == greedy_tokens("model.onnx", [7], 2)
    assert not generator.warnings


def with_open_depth(model):
    """As ONNX Runtime's model builder declares its caches."""
    for cache in [*model.graph.input, *model.graph.output]:
        if cache.name.startswith(("past", "present")):
            cache.type.tensor_type.shape.dim[3].dim_param = "kv_cache_dim"
    return model


def test_a_depth_that_is_left_open_is_taken_from_the_attention(runtime):
    expected = greedy_tokens(save(grouped_decoder(), ".") / "model.onnx", PROMPT, 4)
    assert tokens_from(generator_for(with_open_depth(grouped_decoder()), runtime), PROMPT, 4) == expected
    with pytest.raises(inframe.UnsupportedError, match="'past_0' must declare its depth"):
        generator_for(with_open_depth(plain_decoder()), runtime)


def test_a_model_in_fp16_may_have_caches_and_logits_of_fp32():
    model = grouped_decoder(8, "float16")
    expected = greedy_tokens(save(model, ".") / "model.onnx", PROMPT, 4)
    pasts, outputs = model.graph.input[2:], list(model.graph.output)
    inner = {each.name: f"{each.name}.half" for each in pasts + outputs}
    for node in model.graph.node:
        for names in (node.input, node.output):
            names[:] = [inner.get(name, name) for name in names]
    for each in pasts:
        model.graph.node.insert(0, helper.make_node("Cast", [each.name], [inner[each.name]], to=TensorProto.FLOAT16))
    for each in outputs:
        model.graph.node.append(helper.make_node("Cast", [inner[each.name]], [each.name], to=TensorProto.FLOAT))
    for each in pasts + outputs:
        each.type.tensor_type.elem_type = TensorProto.FLOAT
    assert tokens_from(generator_for(model), PROMPT, 4) == expected


def with_normalised_heads(is_fused):
    """As in Qwen3. Fused, the norms are inputs that older versions of ONNX Runtime lack."""
    model = grouped_decoder()
    scales = np.random.default_rng(2).uniform(0.5, 2, (2, 16)).astype(np.float32)
    constants = {"q": scales[0], "k": scales[1], "heads": np.array([0, 0, -1, 16]), "flat": np.array([0, 0, -1])}
    model.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in constants.items())
    for place, node in reversed(list(enumerate(model.graph.node))):
        if node.op_type == "GroupQueryAttention" and is_fused:
            node.input.extend([""] * 5 + ["q", "k"])
            node.attribute.append(helper.make_attribute("qk_norm_epsilon", 0.5))
        elif node.op_type == "GroupQueryAttention":
            for index, scale in enumerate("qk"):
                x = node.input[index]
                node.input[index] = f"{x}3"
                for step in (
                    helper.make_node("Reshape", [f"{x}2", "flat"], [f"{x}3"]),
                    helper.make_node("SimplifiedLayerNormalization", [f"{x}1", scale], [f"{x}2"], epsilon=0.5),
                    helper.make_node("Reshape", [x, "heads"], [f"{x}1"]),
                ):
                    model.graph.node.insert(place, step)
    return model


def test_attention_may_normalise_its_queries_and_keys():
    expected = greedy_tokens(save(with_normalised_heads(False), ".") / "model.onnx", PROMPT, 6)
    assert expected != greedy_tokens(save(grouped_decoder(), ".") / "model.onnx", PROMPT, 6)
    assert tokens_from(generator_for(with_normalised_heads(True)), PROMPT, 6) == expected


def test_weights_in_the_order_of_a_cuda_kernel_are_refused():
    model = grouped_decoder()
    product = next(node for node in model.graph.node if node.op_type == "MatMulNBits")
    product.attribute.append(helper.make_attribute("weight_prepacked", 1))
    with pytest.raises(inframe.UnsupportedError, match="prepacked for CUDA"):
        generator_for(with_open_depth(model))


def test_the_padding_of_a_prompt_raises_no_position():
    model = plain_decoder()
    (placed,) = (node for node in model.graph.node if node.output == ["placed"])
    placed.input[1] = "switched"
    switch = onnx.parser.parse_graph("""switch () => () {
        limit = Constant<value = int64 {28}>()
        highest = ReduceMax(position_ids)
        is_long = Greater(highest, limit)
        switched = Where(is_long, zero, position_ids)
    }""")
    model.graph.node.extend(switch.node)
    assert tokens_from(generator_for(model), PROMPT, 4) == greedy_tokens("model.onnx", PROMPT, 4)


def test_a_budget_spreads_the_same_text_over_frames(runtime):
    generator = generator_for(grouped_decoder(), runtime)
    whole = generator.generate("The lighthouse keeper", max_tokens=3, stop_tokens=[])
    frames = {}
    for budget in (1e-6, 1000):
        generator.start("The lighthouse keeper", max_tokens=3, stop_tokens=[])
        pieces = []
        while not generator.done:
            pieces.append(generator.advance(budget))
            time.sleep(0.001)
        assert "".join(pieces) == whole
        frames[budget] = len(pieces)
    assert frames[1e-6] > (30 if runtime == "vulkan" else 3)  # Each dispatch then has a frame, at least.


def test_a_text_may_be_given_up_in_the_middle_of_a_prompt():
    generator = generator_for(grouped_decoder())
    generator.start(PROMPT[::-1])
    for _ in range(20):
        generator.advance(1e-6)
    assert tokens_from(generator, PROMPT, 4) == greedy_tokens("model.onnx", PROMPT, 4)


def test_draws_follow_temperature_then_top_k_then_top_p(runtime):
    chances = {3: 0.4, 200: 0.25, 77: 0.15, 256: 0.12, 9: 0.08}
    generator = generator_for(spelling({token: np.log(p) for token, p in chances.items()}), runtime)

    def shares(**options):
        drawn = [token for seed in range(8) for token in tokens_from(generator, [1], 40, seed=seed, **options)]
        return np.array([drawn.count(token) for token in chances]) / len(drawn)

    squares = np.square([*chances.values()])
    for options, expected in [
        ({}, [*chances.values()]),
        ({"temperature": 0.5}, squares / squares.sum()),
        ({"top_k": 3}, [0.5, 0.3125, 0.1875, 0, 0]),
        ({"top_p": 0.7}, [0.5, 0.3125, 0.1875, 0, 0]),
        ({"top_k": 3, "top_p": 0.7}, [0.615, 0.385, 0, 0, 0]),
        ({"temperature": 0}, [1, 0, 0, 0, 0]),
    ]:
        found = shares(**options)
        assert np.abs(found - expected).max() < 0.08 and ((found == 0) == np.equal(expected, 0)).all(), options


def test_a_seed_gives_one_text_on_any_runtime_and_none_gives_others():
    on_gpu, on_cpu = (generator_for(grouped_decoder(), runtime) for runtime in ("vulkan", "cpu"))
    options = {"seed": 2**63 + 5, "temperature": 1.3, "top_k": 50, "top_p": 0.9}
    assert tokens_from(on_gpu, PROMPT, 20, **options) == tokens_from(on_cpu, PROMPT, 20, **options)
    assert tokens_from(on_gpu, PROMPT, 20, temperature=2) != tokens_from(on_gpu, PROMPT, 20, temperature=2)


def test_text_comes_in_whole_characters_and_ends_at_a_special_token():
    generator = generator_for(spelling({0xC3: 0, 0xA9: 0, ord("a"): -1, END: -3}), "cpu")
    tokenizer = inframe.Tokenizer.load(".")
    texts = []
    for seed in range(20):
        pieces = list(generator.stream("\xe9", seed=seed))
        texts.append("".join(pieces))
        assert texts[-1] == tokenizer.decode(generator.tokens) and all(pieces) and END not in generator.tokens
    assert any("\xe9" in text for text in texts) and generator.finish_reason in ("stop_token", "context_full")
    assert generator.generate("a", stop_tokens=[0xA9]) == "" and generator.finish_reason == "stop_token"


def test_an_overflow_goes_on_in_fp32_unless_fp16_was_asked_for():
    names = [f"model.layers.0.mlp.{part}_proj.weight" for part in ("gate", "up")]
    model = grouped_decoder(0, "float16", lambda weights: {name: weights[name] * 300 for name in names})
    generator = generator_for(model)
    assert tokens_from(generator, PROMPT, 3) == tokens_from(generator_for(model, precision="fp32"), PROMPT, 3)
    assert "went on in fp32" in generator.warnings[0]
    with pytest.raises(inframe.PrecisionOverflowError, match="too large for fp16"):
        generator_for(model, precision="fp16").generate(PROMPT)


def test_a_result_that_looks_absent_costs_the_overlap_and_not_the_text():
    model = grouped_decoder()
    expected = greedy_tokens(save(model, ".") / "model.onnx", PROMPT, 6)
    (layer,) = (node for node in model.graph.node if node.name == "model.layers.0.self_attn.o_proj")
    width = helper.get_node_attr_value(layer, "N")
    absent = np.full(width, 0xFFA5FFA5, np.uint32).view(np.float32)
    constants = {
        "absent": absent,
        "first": np.arange(width) == 0,
        "ones": np.ones((width, width), "f"),
        "none": np.float32(0),
    }
    model.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in constants.items())
    steps = [
        helper.make_node("Where", ["first", "absent", "plain"], ["marked"]),
        helper.make_node("MatMul", ["marked", "ones"], ["spread"]),
        helper.make_node("IsNaN", ["spread"], ["has_come"]),
        helper.make_node("Where", ["has_come", "plain", "none"], [layer.output[0]]),
    ]
    layer.output[0] = "plain"
    model.graph.node.extend(steps)
    generator = generator_for(model)
    assert tokens_from(generator, PROMPT, 6) == expected
    (warning,) = generator.warnings
    assert "gave up waiting" in warning
    generator = generator_for(model, settings={"vulkan.overlap": "off"})
    assert tokens_from(generator, PROMPT, 6) == expected
    assert not generator.warnings


def test_logits_of_nan_are_an_error(runtime):
    generator = generator_for(spelling({1: 0, 2: np.nan}), runtime)
    with pytest.raises(inframe.Error, match="logits that hold NaN"):
        generator.generate("a")
    assert generator.finish_reason == "stopped"


def test_a_model_without_positions_goes_to_the_next_runtime():
    with pytest.raises(inframe.UnsupportedError, match="needs the input position_ids"):
        generator_for(plain_decoder(None))
    generator = generator_for(plain_decoder(None), "vulkan,cpu", context_length=40)
    assert generator.device.runtime == "cpu" and "position_ids" in generator.choice
    assert tokens_from(generator, PROMPT, 4) == greedy_tokens("model.onnx", PROMPT, 4)


def test_the_context_is_at_most_what_the_model_has_positions_for():
    assert generator_for(grouped_decoder(), "cpu").context_length == 96
    assert generator_for(plain_decoder(), "cpu").context_length == 48
    with pytest.raises(inframe.InvalidArgumentError, match="has 96 positions"):
        generator_for(grouped_decoder(), "cpu", context_length=97)


@pytest.mark.parametrize(
    ("prompt", "options", "words"),
    [
        ("x" * 48, {}, "the prompt has 48 tokens, and the context's length is 48"),
        ("", {}, "no tokens"),
        ([1, 257], {}, "the token 257"),
        ("a", {"temperature": -1}, "temperature"),
        ("a", {"top_p": 0}, "top_p"),
    ],
)
def test_a_wrong_request_is_refused_and_the_text_before_goes_on(prompt, options, words):
    generator = generator_for(plain_decoder(), "cpu")
    pieces = generator.stream(PROMPT, max_tokens=4, stop_tokens=[])
    with pytest.raises(inframe.InvalidArgumentError, match=words):
        generator.start(prompt, **options)
    list(pieces)
    assert generator.tokens == greedy_tokens("model.onnx", PROMPT, 4)


def test_a_model_that_is_no_decoder_is_refused():
    with pytest.raises(inframe.InvalidArgumentError, match="it has the input 'places'"):
        generator_for(plain_decoder("places"))
