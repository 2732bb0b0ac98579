# The core objects' test doubles, sanitised run and benchmark.

DOUBLES = $(BUILD)/spec/double

# Each linked function that the double defines a stand-in for is sent there by the linker.
$(DOUBLES)/driver.so: $(DOUBLES)/driver.o $(DOUBLES)/platform.o $$(call objects,core formats)
	$(LINK_MODULE) $(core_LIBS) $(formats_LIBS) \
	  $$(nm $(filter $(DOUBLES)/%,$^) | sed -n 's/.* [Tt] __wrap_\([A-Za-z0-9_]*\)$$/-Wl,--wrap=\1/p')

$(DOUBLES)/host.so: $(DOUBLES)/host.o
	$(LINK_MODULE) $(GL_LIBS) -lGLX -lX11

$(DOUBLES)/process.so: $(DOUBLES)/process.o
	$(LINK_MODULE) -pthread

$(DOUBLES)/vulkan.so: $(DOUBLES)/vulkan.o
	$(LINK_MODULE) -lvulkan

.PHONY: doubles test-glx test-sanitized bench-dispatch
doubles: $(DOUBLES)/driver.so $(DOUBLES)/host.so $(DOUBLES)/process.so
	@if pkg-config --exists vulkan; then $(MAKE) -s $(DOUBLES)/vulkan.so; fi

# Without an X server, the specs about hosts on GLX are pending.
test-glx: build doubles
	xvfb-run -a $(MAKE) test SPECS=spec/core/host_spec.lua

# The interpreter is not instrumented, so the runtime is preloaded. Leaks are still found, in every library.
SANITIZED = build/sanitized-$(notdir $(LUA))
SANITIZERS = -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer
test-sanitized:
	$(MAKE) BUILD=$(SANITIZED) CC=gcc CFLAGS="-O1 -g $(SANITIZERS)" build doubles
	LUA_PATH="lua/?.lua;lua/?/init.lua;$(SANITIZED)/?.lua;;" LUA_CPATH="$(SANITIZED)/?.so;;" \
	  LD_PRELOAD="$$(gcc -print-file-name=libasan.so)" $(LUA) "$$(command -v busted)" spec/core

$(BUILD)/bench/dispatch_plain.so: $(BUILD)/bench/dispatch_plain.o
	$(LINK_MODULE) $(GL_LIBS)

bench-dispatch: build $(BUILD)/bench/dispatch_plain.so
	$(LUA) bench/dispatch.lua

-include $(wildcard $(DOUBLES)/*.d)
