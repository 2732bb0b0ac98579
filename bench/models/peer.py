"""Usage: python peer.py ENGINE LAYERS_FILE RUNS

Builds a network of doctor/networks.lua, with random weights, in another engine. Prints the seconds to its first result and
of each run, as worker.lua does, or nothing if that engine is not installed.
"""

import importlib.util
import math
import pathlib
import sys
import tempfile
import time
from typing import NamedTuple

import numpy


class Layer(NamedTuple):
    kind: str
    activation: str
    outputs: int
    size: int
    stride: int
    groups: int
    inputs: list


def read_network(path):
    side, *lines = pathlib.Path(path).read_text().splitlines()
    layers = [Layer("image", "none", 3, 0, 0, 0, [])]
    for line in lines:
        kind, activation, *numbers = line.split()
        numbers = [int(number) for number in numbers]
        layers.append(Layer(kind, activation, *numbers[:4], numbers[4:]))
    return int(side), layers


def random_weights(layers, layer):
    shape = (layer.outputs, layers[layer.inputs[0]].outputs // layer.groups, layer.size, layer.size)
    return (numpy.random.randn(*shape) / math.sqrt(math.prod(shape[1:]))).astype("float32")


def ncnn_files(layers):
    """The text and weights of the network. A result that is read twice goes through a Split."""
    lines, weights, unread = [], b"", {}
    for index, layer in enumerate(layers):
        kind, options, result = "Input", "", f"t{index}"
        if layer.kind == "conv":
            values = random_weights(layers, layer)
            weights += bytes(4) + values.tobytes() + bytes(4 * layer.outputs)
            kind = "ConvolutionDepthWise" if layer.groups > 1 else "Convolution"
            options = f"0={layer.outputs} 1={layer.size} 3={layer.stride} 4={layer.size // 2} 5=1 6={values.size}"
            options += f" 7={layer.groups}" * (layer.groups > 1)
            options += {"none": "", "relu": " 9=1", "relu6": " 9=3 -23310=2,0.0,6.0"}[layer.activation]
        elif index > 0:
            kind, options = {
                "max_pool": ("Pooling", "0=0 1=3 2=2 3=1 5=1"),
                "average": ("Pooling", "0=1 4=1"),
                "sum": ("BinaryOp", "0=0"),
                "concat": ("Concat", "0=0"),
            }[layer.kind]
        sources = [unread[source].pop() for source in layer.inputs]
        lines.append((kind, sources, [result], options))
        if layer.kind == "sum" and layer.activation == "relu":
            lines.append(("ReLU", [result], [result := result + "r"], ""))
        readers = sum(other.inputs.count(index) for other in layers)
        unread[index] = [f"{result}_{reader}" for reader in range(readers)] if readers > 1 else [result]
        if readers > 1:
            lines.append(("Split", [result], list(unread[index]), ""))
    text = f"7767517\n{len(lines)} {sum(len(line[2]) for line in lines)}\n"
    for number, (kind, sources, results, options) in enumerate(lines):
        text += f"{kind} l{number} {len(sources)} {len(results)} {' '.join(sources + results)} {options}\n"
    return text, weights, result


def ncnn_loader(layers, folder):
    import ncnn

    text, weights, result = ncnn_files(layers)
    (folder / "net.param").write_text(text)
    (folder / "net.bin").write_bytes(weights)

    def load():
        net = ncnn.Net()
        net.opt.use_vulkan_compute = True
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
        net.set_vulkan_device(0)
        assert net.load_param(str(folder / "net.param")) == 0 and net.load_model(str(folder / "net.bin")) == 0

        def run(image):
            with net.create_extractor() as extractor:
                extractor.input("t0", ncnn.Mat(image[0]))
                status, output = extractor.extract(result)
                assert status == 0
                return numpy.array(output)

        return run

    return load


def onnxruntime_loader(layers, _):
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    nodes = []
    constants = {"zero": numpy.float32(0), "six": numpy.float32(6)}
    for index, layer in enumerate(layers[1:], 1):
        inputs = [f"t{source}" for source in layer.inputs]
        window = {"kernel_shape": [layer.size] * 2, "strides": [layer.stride] * 2, "pads": [layer.size // 2] * 4}
        kind, attributes = {
            "conv": ("Conv", {**window, "group": layer.groups}),
            "max_pool": ("MaxPool", {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}),
            "average": ("GlobalAveragePool", {}),
            "sum": ("Add", {}),
            "concat": ("Concat", {"axis": 1}),
        }[layer.kind]
        if layer.kind == "conv":
            constants[f"w{index}"] = random_weights(layers, layer)
            constants[f"b{index}"] = numpy.zeros(layer.outputs, "float32")
            inputs += [f"w{index}", f"b{index}"]
        nodes.append(helper.make_node(kind, inputs, [f"r{index}"], **attributes))
        kind, bounds = {"none": ("Identity", []), "relu": ("Relu", []), "relu6": ("Clip", ["zero", "six"])}[layer.activation]
        nodes.append(helper.make_node(kind, [f"r{index}", *bounds], [f"t{index}"]))
    ports = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in ("t0", f"t{len(layers) - 1}")]
    initializers = [numpy_helper.from_array(numpy.asarray(value), name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "network", *ports, initializers)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]).SerializeToString()

    def load():
        session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
        return lambda image: session.run(None, {"t0": image})

    return load


def main(engine, path, runs):
    if not importlib.util.find_spec(engine):
        return
    side, layers = read_network(path)
    image = numpy.random.randn(1, 3, side, side).astype("float32")
    with tempfile.TemporaryDirectory() as folder:
        load = {"ncnn": ncnn_loader, "onnxruntime": onnxruntime_loader}[engine](layers, pathlib.Path(folder))
        start = time.perf_counter()
        run = load()
        run(image)
        print("start", time.perf_counter() - start, flush=True)
    for _ in range(int(runs)):
        start = time.perf_counter()
        run(image)
        print("run", time.perf_counter() - start, flush=True)


main(*sys.argv[1:])
