# `make check-compilers` prints the compilers' table of docs/performance.md, and fails if a kernel spills.
# `make check-compilers GPUS=mali BENCH=net.onnx` chooses the compilers and the models.
GPUS ?= amd intel adreno mali videocore

.PHONY: check-compilers
check-compilers: build
	@$(LUA) tools/compilers/report.lua build/compilers "$(GPUS)" $(BENCH)
