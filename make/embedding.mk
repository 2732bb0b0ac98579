# The static library for C hosts, and the checks of it.
IS_LUAJIT = $(findstring luajit,$(notdir $(LUA)))
LIBRARY_NAME = glnn$(if $(IS_LUAJIT),-luajit)
LIBRARY = $(BUILD)/lib$(LIBRARY_NAME).a
CORE_LIBRARY = $(BUILD)/lib$(LIBRARY_NAME)-core.a
EMBEDDING_OBJECTS = $(call objects_of,$(wildcard src/bindings/embedding/*.c))
LIBRARY_MODULES = $(filter-out lines,$(MODULES))
MODULES_MACRO = '-DGLNN_MODULES(X)=$(foreach name,$(LIBRARY_MODULES),X($(name)))'
LIBRARY_LIBS = $(foreach name,$(LIBRARY_MODULES),$($(name)_LIBS))
# lua/glnn/types holds only annotations for editors.
RUNTIME_MODULES = $(filter-out lua/glnn/types/%,$(LUA_SOURCES)) $(GENERATED_MODULES)

.PHONY: library core-library check-size test-host threaded test-threads test-jobs-threads
library: $(LIBRARY)
# For platforms that lack the readers' libraries.
core-library: $(CORE_LIBRARY)

$(BUILD)/modules.c: tools/embed_modules.lua tools/compact.lua tools/compress.lua $(RUNTIME_MODULES)
	@$(LUA) $< $@ $(RUNTIME_MODULES)

$(BUILD)/modules.o: $(BUILD)/modules.c
	$(COMPILE)

# glnn_preload_all goes through the modules that are built.
$(BINDINGS_BUILD)/src/bindings/embedding/preload_all.o: REQUIRED_CFLAGS += $(MODULES_MACRO)
$(BINDINGS_BUILD)/src/bindings/embedding/preload_all.o: $(wildcard make/*.mk)

$(LIBRARY): $$(call objects,$$(LIBRARY_MODULES))

# Appended rather than replaced, since objects from different folders share names.
$(LIBRARY) $(CORE_LIBRARY): $(call objects,core) $(EMBEDDING_OBJECTS) $(BUILD)/modules.o
	$(call short,archive) rm -f $@ && $(AR) qcs $@ $^

EMBEDDERS = $(BUILD)/spec/embedding
LINK_HOST = $(call short,link) $(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@ -pthread $(LUA_LIBS) $(core_LIBS)

$(EMBEDDERS)/interpreter: $(EMBEDDERS)/interpreter.o $(LIBRARY)
	$(LINK_HOST) $(LIBRARY_LIBS)

$(EMBEDDERS)/interpreter_core: spec/embedding/interpreter.c $(LIBRARY)
	$(LINK_HOST) $(REQUIRED_CFLAGS) $(CPPFLAGS) -DPRELOAD=glnn_preload_core

$(EMBEDDERS)/exchange.so: $(EMBEDDERS)/exchange.o $(LIBRARY)
	$(LINK_MODULE) $(core_LIBS)

spec-helpers: $(EMBEDDERS)/interpreter $(EMBEDDERS)/interpreter_core $(EMBEDDERS)/exchange.so

# What a game that runs a model ships: the Lua layer is counted as the library holds it, compressed, and without the tasks.
TASKS = hub text speech vision audio models command learning plot
check-size: build
	@$(LUA) tools/embed_modules.lua $(BUILD)/engine.c \
	  $(filter-out $(foreach task,$(TASKS),lua/glnn/$(task)/%),$(RUNTIME_MODULES))
	@$(CC) $(REQUIRED_CFLAGS) $(CPPFLAGS) $(MODULE_LDFLAGS) -s $(call objects,core) $(BUILD)/engine.c -o $(BUILD)/engine.so
	@size=$$(wc -c <$(BUILD)/engine.so); \
	  echo "glnn.core, stripped, with the Lua layer but for the tasks: $$size bytes"; test $$size -lt 1250000

# The example is built as a user would build it: against an installed glnn, found by pkg-config.
HOST_PREFIX = $(abspath $(BUILD))/host
test-host: build
	$(MAKE) -s install-library DESTDIR= PREFIX=$(HOST_PREFIX)
	$(CC) -Wall -Wextra $(CFLAGS) examples/host/main.c -o $(HOST_PREFIX)/host \
	  $$(PKG_CONFIG_PATH=$(HOST_PREFIX)/lib/pkgconfig pkg-config --cflags --libs $(LIBRARY_NAME) $(notdir $(LUA)) sdl2)
	$(TEST_ENVIRONMENT) xvfb-run -a $(LUA) spec/embedding/check_host.lua $(HOST_PREFIX)/host

THREADED = build/threads-$(notdir $(LUA))
RUN_THREADED = $(TEST_ENVIRONMENT) TSAN_OPTIONS=suppressions=spec/embedding/races.txt \
  $(THREADED)/spec/embedding/interpreter
threaded:
	$(MAKE) BUILD=$(THREADED) CFLAGS="-O1 -g -fsanitize=thread" $(THREADED)/spec/embedding/interpreter

test-threads: threaded
	$(RUN_THREADED) spec/embedding/run_tour.lua 4

test-jobs-threads: threaded
	$(RUN_THREADED) spec/core/run_churn.lua

-include $(EMBEDDING_OBJECTS:.o=.d) $(wildcard $(EMBEDDERS)/*.d)

# It needs obs-studio, and runs as `make test-obs LUA=luajit`.
.PHONY: test-obs
test-obs: build
	@$(TEST_ENVIRONMENT) spec/obs/check.sh
