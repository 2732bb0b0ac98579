# The benchmarks, which docs/performance.md describes. BENCH is their arguments: `make bench BENCH="--tune net.onnx"`.
BENCHMARKS = $(patsubst bench/%.lua,bench-%,$(filter-out bench/support.lua,$(wildcard bench/*.lua)))

.PHONY: bench $(BENCHMARKS)
bench: bench-models

$(BENCHMARKS): bench-%: build
	$(LUA) bench/$*.lua $(BENCH)

bench-calls: doubles
bench-dispatch: $(BUILD)/bench/dispatch_plain.so

$(BUILD)/bench/dispatch_plain.so: $(BUILD)/bench/dispatch_plain.o
	$(LINK_MODULE) $(GL_LIBS)
