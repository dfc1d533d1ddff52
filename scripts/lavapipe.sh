# Source this before short tests. On Mesa's software driver their time goes into compiling kernels, which it
# does twice as fast with narrow vectors and no optimisation.
export GALLIVM_PERF=nopt LP_NATIVE_VECTOR_WIDTH=128
