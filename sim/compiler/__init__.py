"""All the compiler plumbing. Nothing here knows a card.

Rules and strategies are ordinary Python functions of numbers. They run in two ways:

- On plain numbers (`plain`), one deal at a time, in the interpreter.
- On `Lanes` (`graph`), which stand for a vector of deals and only write down what is done to them.
  `emit` turns that record into LLVM's portable vectors, and `native` into machine code.

Every recorded value carries its range, and gets lanes wide enough for it, so arithmetic is exact
and the two ways agree. The loops around the kernels are Numba's: see `jit` and `stages`.
"""
