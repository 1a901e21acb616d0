from segue.engine.compiling import compile_kernels

rehearse = compile_kernels
