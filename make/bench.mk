# `make bench` prints the table of docs/performance.md; `make bench BENCH="--tune net.onnx"` chooses what it runs.
.PHONY: bench bench-calls bench-matmul bench-sizes
bench: build
	$(LUA) bench/models.lua $(BENCH)

bench-matmul: build
	$(LUA) bench/matmul.lua

bench-calls: build doubles
	$(LUA) bench/calls.lua $(BENCH)

bench-sizes: build
	$(LUA) bench/sizes.lua
