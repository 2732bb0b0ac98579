# The core objects' test doubles, and their specs on GLX and under the sanitizers.

DOUBLES = $(BINDINGS_BUILD)/spec/double

ifeq ($(SYSTEM),windows)
HOST_LIBS = -lopengl32 -lgdi32
else
HOST_LIBS = -lEGL -lGLX -lX11
endif
THREADS = $(BUILD)/src/platform/$(SYSTEM)/thread.o $(BUILD)/src/platform/$(SYSTEM)/system.o

# Each linked function that the double defines a stand-in for is sent there by the linker.
$(DOUBLES)/driver.$(SO): $(DOUBLES)/driver.o $(DOUBLES)/$(SYSTEM)/platform.o $$(call objects,core formats)
	$(LINK_MODULE) $(core_LIBS) $(formats_LIBS) \
	  $$(nm $(filter $(DOUBLES)/%,$^) | sed -n 's/.* T __wrap_\([A-Za-z0-9_]*\)$$/-Wl,--wrap=\1/p')

$(DOUBLES)/host.$(SO): $(DOUBLES)/host.o $(DOUBLES)/$(SYSTEM)/host.o $(BUILD)/src/gl/api.o $(THREADS)
	$(LINK_MODULE) $(HOST_LIBS) $(core_LIBS)

$(DOUBLES)/process.$(SO): $(DOUBLES)/process.o $(THREADS)
	$(LINK_MODULE) $(core_LIBS)

$(DOUBLES)/vulkan.so: $(DOUBLES)/vulkan.o
	$(LINK_MODULE) -lvulkan

.PHONY: doubles portable-doubles test-glx test-sanitized
portable-doubles: $(DOUBLES)/driver.$(SO) $(DOUBLES)/host.$(SO) $(DOUBLES)/process.$(SO)
doubles: portable-doubles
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

-include $(wildcard $(DOUBLES)/*.d $(DOUBLES)/*/*.d)
