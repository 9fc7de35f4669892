"""From a trace to a short list of fused loops. Nothing here knows a processor.

`pruning` drops needless operators, `operators` and `lowering` turn the rest into the statements of `ir`,
`fusion` joins them, and `memory` lets intermediate values share buffers.
"""
