"""The back end for the CPU: statements become LLVM IR, which llvmlite compiles in this process.

`maps` and `products` write the kernels, with `assembly` and `primitives`. `jit` compiles each kernel once, `chain`
links kernels to their buffers, `plan` moves a caller's arguments in and its results out, and `loop` runs many plans in
one call. `threads` computes the parts of large kernels in parallel.
"""
