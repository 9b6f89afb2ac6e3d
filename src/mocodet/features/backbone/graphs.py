"""Building ONNX graphs, and running them."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper

from mocodet.core.errors import InputError

# ONNX Runtime reports to its maker unless it finds this on import. The call covers an earlier import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()

OPSET, IR_VERSION = 23, 11

Declared = Mapping[str, tuple[type, Sequence[Any] | None]]  # by name, each value's type and shape


class Graph:
    """`graph.Relu(x)` adds that operator and names its output. An input that is no name is a constant."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __getattr__(self, operator: str) -> Callable[..., str]:
        return lambda *inputs, **attributes: self.node(operator, 1, *inputs, **attributes)[0]

    def node(self, operator: str, outputs: int, *inputs: Any, **attributes: Any) -> list[str]:
        names = [f"node{len(self.nodes)}.{k}" for k in range(outputs)]
        self.nodes.append(helper.make_node(operator, list(map(self._name, inputs)), names, **attributes))
        return names

    def include(self, other: onnx.GraphProto, **inputs: Any) -> list[str]:
        """Add another graph, whose names must differ from ours, and name its outputs.

        Its inputs are given by what follows the last dot in their names.
        """
        for declared in other.input:
            self.name_as(declared.name, inputs[declared.name.rpartition(".")[2]])
        self.nodes += other.node
        self.constants += other.initializer
        return [declared.name for declared in other.output]

    def name_as(self, name: str, value: Any) -> None:
        self.nodes.append(helper.make_node("Identity", [self._name(value)], [name]))

    def model(self, inputs: Declared, outputs: Declared, **metadata: str) -> bytes:
        """The content of an ONNX file."""
        graph = helper.make_graph(self.nodes, "mocodet", _declare(inputs), _declare(outputs), self.constants)
        model = helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION
        )
        helper.set_model_props(model, metadata)
        return model.SerializeToString()

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def runner(model: bytes) -> Callable[..., list[np.ndarray]]:
    """An ONNX model as a function from its named inputs to its outputs, on one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_mem_pattern = 1, False  # images differ in size
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    return lambda **inputs: session.run(None, inputs)


def checked(model: bytes) -> onnx.ModelProto:
    """A model from a user's file, which may only do arithmetic on its own weights."""
    try:
        parsed = onnx.load_from_string(model)
    except DecodeError:
        raise InputError("the detector's network is not in ONNX") from None
    if fault := _fault(parsed):
        raise InputError(f"the detector's network {fault}")
    return parsed


def _fault(parsed: onnx.ModelProto) -> str | None:
    attributes = [attribute for node in parsed.graph.node for attribute in node.attribute]
    tensors = [*parsed.graph.initializer, *(own for each in attributes for own in (each.t, *each.tensors))]
    if parsed.functions or any(node.domain for node in parsed.graph.node):
        return "has operators that are not ONNX's own"
    if any(attribute.HasField("g") or attribute.graphs for attribute in attributes):
        return "has loops or branches"
    sparse = parsed.graph.sparse_initializer or any(each.HasField("sparse_tensor") for each in attributes)
    if sparse or any(tensor.data_location == tensor.EXTERNAL for tensor in tensors):
        return "has weights that are stored elsewhere"
    return None


def _declare(values: Declared) -> list[onnx.ValueInfoProto]:
    return [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), shape)
        for name, (kind, shape) in values.items()
    ]
