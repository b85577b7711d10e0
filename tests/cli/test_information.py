"""`inframe inspect`, `devices` and `bench`."""

import os
from pathlib import Path

import pytest

import networks
from program import inframe, printed_json


def by_runtime(entries):
    return {entry["runtime"]: entry for entry in entries}


def test_inspect_derives_halo_and_scale():
    blur = printed_json("inspect", networks.blur())
    assert blur["inputs"] == [{"name": "x", "type": "float32", "shape": [1, 3, "x_height", "x_width"]}]
    assert blur["picture"]["exact"]
    assert blur["picture"]["vertical"] == {
        "scale": 1,
        "halo": 2,
        "alignment": 1,
        "size_multiple": 1,
        "fixed_size": None,
    }
    assert all(verdict["accepted"] for verdict in blur["runtimes"])
    assert printed_json("inspect", networks.double())["picture"]["horizontal"]["scale"] == 2
    assert ["halo", "2"] in [line.split() for line in inframe("inspect", "blur.onnx").stdout.decode().splitlines()]


def test_inspect_reads_the_convention_from_metadata():
    metadata = {"Image.BitmapPixelFormat": "Bgr8", "Image.NominalPixelRange": "NominalRange_0_255"}
    found = printed_json("inspect", networks.mix(metadata=metadata))
    assert found["metadata"] == metadata
    (picture,) = found["picture"]["inputs"]
    assert (picture["order"], picture["range"]) == ("bgr", [0, 255])


def test_inspect_names_the_node_that_makes_tiling_inexact():
    picture = printed_json("inspect", networks.normalise())["picture"]
    assert not picture["exact"]
    assert "whole_picture_norm" in picture["inexact_reason"]


def test_inspect_gives_each_runtimes_verdict_with_its_nodes():
    found = printed_json("inspect", networks.determinant())
    assert found["picture"] is None
    verdicts = by_runtime(found["runtimes"])
    assert verdicts["cpu"]["accepted"] and not verdicts["vulkan"]["accepted"]
    (node,) = verdicts["vulkan"]["nodes"]
    assert (node["node"], node["op_type"]) == ("the_determinant", "Det")
    assert node["reason"] in inframe("inspect", "determinant.onnx").stdout.decode()


def test_a_models_text_stays_text():
    text = '"quoted" \\ {braces} \x1b[2J\nsecond line é @@'
    path = Path(networks.mix(metadata={"note": text}))
    path.write_bytes(path.read_bytes().replace(b"@@", b"\xff\xfe"))
    assert printed_json("inspect", path)["metadata"]["note"] == text.replace("@", "\ufffd")
    assert b"{braces} \\x1b[2J\\x0asecond" in inframe("inspect", path).stdout


def test_devices_lists_every_runtime():
    runtimes = by_runtime(printed_json("devices")["runtimes"])
    prose = inframe("devices").stdout.decode()
    for name in "vulkan", "cpu":
        assert runtimes[name]["available"]
        assert runtimes[name]["devices"][0]["name"] in prose


def test_devices_says_what_is_missing_and_the_rest_works():
    without_drivers = os.environ | {"VK_LOADER_DRIVERS_DISABLE": "*"}
    runtimes = by_runtime(printed_json("devices", env=without_drivers)["runtimes"])
    assert not runtimes["vulkan"]["available"]
    assert "driver" in runtimes["vulkan"]["reason"]
    assert runtimes["cpu"]["available"]


@pytest.mark.parametrize("runtime", ["cpu", "vulkan"])
def test_bench_gives_its_figures(runtime):
    figures = printed_json("bench", networks.blur(), "--size", "32x16", "--tile", "16", "--runtime", runtime)
    assert (figures["runtime"], figures["tiles"]) == (runtime, 2)
    assert figures["device"]
    assert min(figures["gpu_ms"], figures["streamed_ms"], figures["streamed_copy_ms"]) > 0
    assert (figures["bus_ms"] > 0) == (runtime == "vulkan")


def test_bench_profiles_each_dispatch():
    steps = printed_json("bench", networks.normalise(), "--size", "16x8", "--runtime", "vulkan", "--profile")["profile"]
    assert any("whole_picture_norm" in step["nodes"] for step in steps)
    assert all(step["kernel"] and step["gb_per_s"] > 0 for step in steps)
