# `make fuzz-store` runs libFuzzer on the .glnn container; make/formats.mk has the settings.
STORE_FUZZ_SOURCES = spec/fuzz/store.c $(SHARED_SOURCES) $(wildcard src/array/*.c src/store/*.c src/bindings/store*.c) \
  src/bindings/array_values.c src/platform/posix/files.c src/platform/posix/system.c
STORE_FUZZ_SEED = { true, -3, 0.5, weight = { dtype = "int16", shape = { 1, 2 }, bytes = "abcd" } }

.PHONY: fuzz-store
fuzz: fuzz-store

fuzz-store: build
	@mkdir -p $(FUZZ_BUILD)/corpus/store
	clang $(REQUIRED_CFLAGS) $(FUZZ_CFLAGS) -fsanitize=fuzzer $(STORE_FUZZ_SOURCES) \
	  $$(pkg-config --libs $(notdir $(LUA))) -lm -o $(FUZZ_BUILD)/$@
	$(LUA) -e 'io.write(require("glnn.core").store.encode$(STORE_FUZZ_SEED))' > $(FUZZ_BUILD)/corpus/store/seed
	$(FUZZ_BUILD)/$@ -max_total_time=$(FUZZ_SECONDS) -timeout=60 -artifact_prefix=$(FUZZ_BUILD)/store- \
	  $(FUZZ_BUILD)/corpus/store
