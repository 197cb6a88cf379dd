"""Prints each member of the block in a .npy file, a line for each."""

import sys

import numpy as np

block = np.load(sys.argv[1])
for name in block.dtype.names or [""]:
    numbers = (block[name] if name else block).reshape(-1)
    print(f"{name}:", *(f"{each:.9g}" if numbers.dtype.kind == "f" else each for each in numbers))
