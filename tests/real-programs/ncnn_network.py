"""Runs a small network with seeded weights on ncnn's Vulkan back end, and prints a digest."""

import hashlib
import sys
import tempfile
import time

import ncnn
import numpy

LAYERS = """7767517
9 9
Input in 0 1 in 0=32 1=32 2=4
Convolution wide 1 1 in a 0=16 1=3 4=1 6=576
ReLU clip 1 1 a b
ConvolutionDepthWise deep 1 1 b c 0=16 1=3 4=1 6=144 7=16
Pooling half 1 1 c d 0=0 1=2 2=2
Convolution narrow 1 1 d e 0=8 1=1 6=128
Sigmoid squash 1 1 e f
InnerProduct classes 1 1 f g 0=10 2=20480
Softmax out 1 1 g out
"""

random = numpy.random.default_rng(1)
network = ncnn.Net()
network.opt.use_vulkan_compute = True
network.set_vulkan_device(0)
network.load_param_mem(LAYERS)
with tempfile.NamedTemporaryFile() as weights:
    for count in (576, 144, 128, 20480):
        # Four zero bytes say that plain 32-bit floats follow.
        weights.write(bytes(4) + random.normal(0, 0.1, count).astype("<f4").tobytes())
    weights.flush()
    start = time.perf_counter()
    assert network.load_model(weights.name) == 0
    print(f"loading took {(time.perf_counter() - start) * 1000:.1f} ms", file=sys.stderr)

picture = random.random((4, 32, 32), dtype=numpy.float32)
with network.create_extractor() as extractor:
    extractor.input("in", ncnn.Mat(picture).clone())
    status, classes = extractor.extract("out")
    assert status == 0
    print(hashlib.sha256(numpy.array(classes).tobytes()).hexdigest())
network.clear()
