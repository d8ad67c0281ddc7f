"""From marked Python functions to libraries, by Numba, LLVM and zig."""
