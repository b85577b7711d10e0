"""The section on DistilBERT."""

from functools import cache, partial

import numpy as np

from programs import Peer, script
from samples import decibels
from section import Figures, Section, Setup

TOKENS = 384


def transformer(setup: Setup) -> Section:
    def measure(name: str) -> Figures:
        if not peers:
            raise RuntimeError("PyTorch is needed, with transformers")
        theirs = measure_peer()
        model = setup.folder / f"distilbert-{name.replace(' ', '-')}.onnx"
        inputs = [f"--input={tensor}={setup.folder / tensor}.npy" for tensor in ("input_ids", "attention_mask")]
        ours = setup.command("bench").json(model, *inputs, "--json", "--profile")
        yield {"inframe": 1e3 * ours["gpu_ms"], "details": {"inframe": ours, "pytorch": theirs}}

        setup.command("eval").output(model, *inputs, "-o", setup.folder)
        found = np.stack([np.load(setup.folder / f"output_{index}.npy") for index in range(2)])
        yield {"dB": decibels(found, np.load(setup.folder / "logits.npy"))}
        variants = theirs["variants"]
        eager = min(variants["eager"], variants["sdpa"])
        yield {"PyTorch": 1e3 * eager, "Speed-up": eager / ours["gpu_ms"]}
        if "compiled" in variants:
            yield {
                "PyTorch compiled": 1e3 * variants["compiled"],
                "Over compiled": variants["compiled"] / ours["gpu_ms"],
            }

    peers = []
    if setup.torch:
        options = ["--compiled"] if setup.compiled else []
        program = script(setup.torch, "distilbert_peer.py")
        peers.append(Peer(program.plus(setup.folder, TOKENS // setup.shrink, *options)))
    measure_peer = cache(lambda: peers[0].measure())
    return Section(
        f"Microseconds on the GPU for DistilBERT at {TOKENS} tokens, batch 1, in fp16, exported for any length and for "
        "that one. PyTorch is replayed as a CUDA graph, with the faster of its two attentions. dB is inframe's "
        "agreement with PyTorch in fp32.",
        {name: partial(measure, name) for name in ("any length", "fixed length")},
        peers=peers,
    )
