"""The only place that makes ONNX Runtime sessions."""

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from glimt.errors import ModelError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import; the API's switch comes too late

import onnxruntime

Tensors = dict[str, NDArray[Any]]

_OWN_CGROUPS, _CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def cores() -> int:
    """How many cores this process may use, within its affinity and any container's CPU quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([count or 1, *_cpu_quotas()])


def _cpu_quotas() -> Iterator[int]:
    """The quota of this process's cgroup and of each above it, rounded up to whole cores."""
    groups = {"/"}  # a container sees its own group as the root
    with suppress(OSError, ValueError):
        for line in _OWN_CGROUPS.read_text("utf-8").splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                groups |= {group, *map(str, Path(group).parents)}
    for group in groups:
        for files in (
            [f"./{group}/cpu.max"],  # v2; no quota: "max"
            [f"cpu/{group}/cpu.cfs_{name}_us" for name in ("quota", "period")],  # v1: -1
        ):
            with suppress(OSError, ValueError):
                text = " ".join((_CGROUP_ROOT / file).read_text("ascii") for file in files)
                quota, period = map(int, text.split())
                if quota > 0:
                    yield math.ceil(quota / period)


def write_fused(graph: bytes, path: Path) -> None:
    """Fold its constants and fuse its operators as loading does, short of what suits one CPU."""
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(path), 4
    onnxruntime.InferenceSession(
        graph, options, ["CPUExecutionProvider"], disabled_optimizers=["NchwcTransformer"]
    )


class Graph:
    """One ONNX graph on the CPU. `run` may be called from several threads."""

    def __init__(
        self,
        source: Path | bytes,
        threads: int | None = None,
        *,
        saturates: bool = False,
        arena: bool = True,
    ) -> None:
        """`saturates`: it has full-range U8S8 weights, whose products overflow on AVX2.

        `arena` keeps freed memory for the next run: faster, but it only ever grows.
        """
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or min(cores(), 4)
        options.enable_cpu_mem_arena = arena
        options.enable_mem_pattern = False  # a plan is kept for every shape ever seen
        options.log_severity_level = 4
        options.add_session_config_entry("session.force_spinning_stop", "1")
        if saturates:
            options.add_session_config_entry("session.x64quantprecision", "1")
        self.name = source.name if isinstance(source, Path) else "The graph"
        try:
            self.session = onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ModelError(f"{self.name} is not a graph that ONNX Runtime can load.") from error
        #: Shapes by name; a dynamic axis is a string or None.
        self.inputs: dict[str, list[Any]] = {x.name: x.shape for x in self.session.get_inputs()}
        self.outputs: dict[str, list[Any]] = {x.name: x.shape for x in self.session.get_outputs()}

    @property
    def metadata(self) -> dict[str, str]:
        return dict(self.session.get_modelmeta().custom_metadata_map)

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> Tensors:
        try:
            return dict(zip(self.outputs, self.session.run([*self.outputs], inputs), strict=True))
        except Exception as error:
            reason = str(error).strip().partition("\n")[0].rstrip(".")
            raise ModelError(f"{self.name} failed to run: {reason}.") from error
