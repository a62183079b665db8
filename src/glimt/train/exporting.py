"""What every model's export does alike."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import onnx


@contextmanager
def quiet() -> Iterator[None]:
    """The exporter and the quantiser give hundreds of lines of advice, none of it for a user."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)


def without_notes(model: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter's notes hold stack traces, with the paths of whoever ran it."""
    graph = model.graph
    del graph.value_info[:]
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    return model
