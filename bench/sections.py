"""What each section of the benchmark prepares, and what it measures."""

import json
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image

from inputs import Size, noise, psnr, to_tensor, write_picture, write_reference
from programs import Program

NETWORKS = {
    "style": Size(1920, 1080),
    "upscale": Size(1920, 1080),
    "denoise": Size(1920, 1088),
    "light": Size(3840, 2160),
}
MEGABYTE = 1 << 20

# A row's columns, by title. They come a few at a time, so that a failure keeps those before it.
Figures = Iterator[dict[str, object]]


@dataclass(frozen=True)
class Setup:
    folder: Path  # Holds the networks, and takes the inputs and results.
    inframe: Program
    peer: Program | None
    networks: list[str]
    compile_modes: list[str]
    pictures: int
    peer_pictures: int
    shrink: int

    def model(self, network: str) -> Path:
        return self.folder / f"{network}.onnx"

    def size(self, full: Size) -> Size:
        """Shrunken sides stay multiples of 16, which every network accepts."""
        return full if self.shrink == 1 else Size(*(max(1, side // self.shrink // 16) * 16 for side in full))

    def megabytes(self, full: int) -> int:
        """A memory budget shrinks with the area, but keeps room for the weights."""
        return max(8, full // self.shrink**2)

    def on_vulkan(self, command: str) -> Program:
        return Program((*self.inframe.command, command, "--runtime", "vulkan"))


@dataclass(frozen=True)
class Section:
    caption: str
    rows: dict[str, Callable[[], Figures]]
    preparations: list[Callable[[], None]] = field(default_factory=list)  # Run in parallel, before any timing.


def networks(setup: Setup) -> Section:
    def files(network: str) -> tuple[Path, Path]:
        return setup.folder / f"{network}-source.npy", setup.folder / f"{network}-reference.npy"

    def measure(network: str) -> Figures:
        model, size, (source, reference) = setup.model(network), sizes[network], files(network)
        ours = setup.on_vulkan("bench").json(model, "--size", size, "--json")
        yield {"Size": str(size), "GPU": ours["gpu_ms"], "Bus": ours["bus_ms"], "Streamed": ours["streamed_ms"]}
        yield {"Streamed, ordinary memory": ours["streamed_copy_ms"]}
        yield {"Streamed / slower of GPU and bus": ours["streamed_ms"] / max(ours["gpu_ms"], ours["bus_ms"])}
        frame = setup.on_vulkan("run").output(
            "-", "-o", "-", "-m", model, "--raw", size, feed=np.load(source).tobytes()
        )
        yield {"dB": psnr(np.frombuffer(frame, np.uint8), np.load(reference))}
        if not setup.peer:
            return
        theirs = setup.peer.json(model, "network", source, reference, *setup.compile_modes)
        eager = theirs["variants"]["eager"]
        yield {"PyTorch eager": eager, "Eager / inframe": eager / ours["gpu_ms"]}
        if setup.compile_modes:
            yield {"PyTorch best": theirs["gpu"], "Best / inframe": theirs["gpu"] / ours["gpu_ms"]}
            yield {"Best streamed": theirs["streamed"]}
            yield {"Best streamed / inframe": theirs["streamed"] / ours["streamed_ms"]}
        yield {"details": {"inframe": ours, "pytorch": theirs}}

    sizes = {network: setup.size(NETWORKS[network]) for network in setup.networks}
    return Section(
        "Milliseconds a frame, 8-bit RGB in and out, fp16. Targets: PyTorch / inframe above 1, streamed at most 1.15 "
        "times the slower of GPU and bus, and at least 48 dB from ONNX Runtime in fp32.",
        {network: partial(measure, network) for network in sizes},
        [partial(write_reference, setup.model(network), size, *files(network)) for network, size in sizes.items()],
    )


def tiling(setup: Setup) -> Section:
    size, megabytes = setup.size(Size(7680, 4320)), setup.megabytes(1024)

    def measure() -> Figures:
        bench = partial(setup.on_vulkan("bench").json, setup.model("upscale"), "--size", size, "--json")
        tiled = bench("--memory", megabytes)
        yield {"Tiles": tiled["tiles"], "Tiled, MB": tiled["peak_device_bytes"] // MEGABYTE}
        yield {"Tiled, ns a pixel": tiled["streamed_ms"] * 1e6 / (size.width * size.height)}
        whole = bench("--tile", "off")
        yield {"Whole, MB": whole["peak_device_bytes"] // MEGABYTE}
        yield {"Whole, ns a pixel": whole["streamed_ms"] * 1e6 / (size.width * size.height)}
        yield {"Tiled / whole": tiled["streamed_ms"] / whole["streamed_ms"]}
        yield {"details": {"tiled": tiled, "whole": whole}}

    caption = f"upscale, host to host, in {megabytes} MB of device memory and whole. Target: at most 1.25."
    return Section(caption, {str(size): measure})


def folder(setup: Setup) -> Section:
    size, model = setup.size(Size(1920, 1080)), setup.model("upscale")
    sources, ours, theirs = (setup.folder / name for name in ("pictures", "inframe", "pytorch"))
    pictures = [sources / f"{index:03}.png" for index in range(setup.pictures)]
    compared = pictures[: setup.peer_pictures]

    def mean_megabytes(results: Path) -> float:
        return statistics.mean((results / picture.name).stat().st_size for picture in compared) / MEGABYTE

    def measure() -> Figures:
        setup.on_vulkan("run").output(pictures[0], "-o", setup.folder / "fills-shader-cache.jpg", "-m", model)
        seconds = setup.on_vulkan("run").seconds(sources, "-o", ours, "-m", model)
        yield {"inframe, s": seconds, "inframe, MB a file": mean_megabytes(ours)}
        if not setup.peer:
            return
        peer_seconds = setup.peer.json(model, "folder", theirs, *compared)["seconds"] * len(pictures) / len(compared)
        yield {"PyTorch and Pillow, s": peer_seconds, "Pillow, MB a file": mean_megabytes(theirs)}
        yield {"Speed-up": peer_seconds / seconds, "Size / Pillow's": mean_megabytes(ours) / mean_megabytes(theirs)}
        yield {"dB between them": psnr(*(np.asarray(Image.open(side / pictures[0].name)) for side in (ours, theirs)))}

    caption = (
        "upscale, PNG to PNG. inframe's time is the whole command's; the loop's leaves out its start-up. "
        "Targets: at least 5 times as fast, with files at most 1.10 times as large."
    )
    if len(compared) < len(pictures):
        caption += (
            f" The loop ran on the first {len(compared)} pictures: its time is scaled up, and sizes are of those."
        )
    return Section(
        caption,
        {f"{len(pictures)} pictures of {size}": measure},
        [partial(write_picture, picture, size, seed) for seed, picture in enumerate(pictures)],
    )


def large(setup: Setup) -> Section:
    full, megabytes = setup.size(Size(15200, 7000)), setup.megabytes(512)
    quarter, small = Size(full.width // 2, full.height // 2), Size(full.width // 16, full.height // 16)
    sources = {size: setup.folder / f"{size}.jpg" for size in (small, quarter, full)}
    result, report = setup.folder / "large.png", setup.folder / "large.json"

    def upscale(size: Size) -> tuple[float, int]:
        options = "-m", setup.model("upscale"), "--memory", megabytes, "--report", report
        return setup.on_vulkan("run").seconds_and_peak_bytes(sources[size], "-o", result, *options)

    def measure() -> Figures:
        upscale(small)  # Fills the shader cache.
        quarter_seconds, _ = upscale(quarter)
        yield {"A quarter of the area, s": quarter_seconds}
        seconds, host_bytes = upscale(full)
        done = json.loads(report.read_text())
        yield {"Full, s": seconds, "Full / quarter": seconds / quarter_seconds, "Tiles": done["tiles"]}
        yield {"Device, MB": done["peak_device_bytes"] // MEGABYTE, "Host, MB": host_bytes // MEGABYTE}

    return Section(
        f"upscale, JPEG to PNG, with --memory {megabytes}; the whole command, and its peak memory. "
        "Targets: 512 MB on the device, 1024 MB on the host, and about 4 times the time for 4 times the area.",
        {str(full): measure},
        [partial(write_picture, source, size) for size, source in sources.items()],
    )


def bare_onnxruntime_ms(model: Path, size: Size) -> float:
    session, inputs = onnxruntime.InferenceSession(model), {"input": to_tensor(noise(size))}
    times: list[float] = []
    while len(times) < 5 or sum(times) < 1:
        start = time.perf_counter()
        session.run(None, inputs)
        times.append(time.perf_counter() - start)
    return statistics.median(times[2:]) * 1e3


def cpu(setup: Setup) -> Section:
    size = setup.size(Size(640, 368))
    # Python's package holds the library too, so both sides run the same version with its default threads.
    library = Path(onnxruntime.__file__).parent / "capi" / f"libonnxruntime.so.{onnxruntime.__version__}"
    inframe = Program(setup.inframe.command, {"INFRAME_ONNXRUNTIME": str(library)})

    def measure(network: str) -> Figures:
        ours = inframe.json("bench", setup.model(network), "--size", size, "--runtime", "cpu", "--json")["streamed_ms"]
        yield {"Size": str(size), "Pipeline": ours}
        bare = bare_onnxruntime_ms(setup.model(network), size)
        yield {"Bare": bare, "Pipeline / bare": ours / bare}

    return Section(
        f"Milliseconds a frame on the CPU. The pipeline takes and gives 8-bit RGB; bare ONNX Runtime "
        f"{onnxruntime.__version__} gets a ready tensor and converts nothing. Target: at most 1.1.",
        {network: partial(measure, network) for network in setup.networks},
    )


SECTIONS = {section.__name__: section for section in (networks, tiling, folder, large, cpu)}
