"""steady.c, on the Python client."""

import itertools
import sys
import time

import numpy as np

import tensord

with tensord.connect() as td:
    ramp = np.arange(100_000, dtype=np.float32)
    x = td.empty(ramp.shape, "f32")
    x[:] = ramp
    for shift in itertools.count():
        try:
            y = td.run("x * 2 + shift", x=x, shift=shift)
        except tensord.Error as error:
            print(error, file=sys.stderr)
        else:
            assert np.array_equal(y, ramp * 2 + shift)
            print("right", flush=True)
        time.sleep(0.02)
