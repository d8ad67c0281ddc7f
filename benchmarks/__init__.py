"""Speed and memory, beside JSBSim in the same run: python -m benchmarks [SECTION...]"""
