# glnn.formats: the readers of other programs' files.
MODULES += formats
BUNDLED_MODULES += formats
formats_SOURCES = $(wildcard src/formats/*.c src/bindings/formats/*.c)
formats_GENERATED = $(ONNX_DECODER).o
formats_LIBS = -lprotobuf-c -ljansson -lpng -ljpeg -lz -lm

# The ONNX decoder, which protoc-c generates from our trimmed schema.
ONNX_DECODER = $(BUILD)/formats/onnx.pb-c

$(BUILD)/formats/%.pb-c.c $(BUILD)/formats/%.pb-c.h: src/formats/%.proto
	@mkdir -p $(@D)
	$(call short,generate) protoc-c --proto_path=src --c_out=$(BUILD) $<

$(ONNX_DECODER).o: $(ONNX_DECODER).c
	$(COMPILE)

$(BUILD)/src/formats/onnx.o $(BUILD)/src/formats/onnx_tensor.o: $(ONNX_DECODER).h

# `make fuzz` runs libFuzzer on each reader in turn, under ASan and UBSan; `make fuzz-onnx` on one. It needs clang.
# Inputs that fail are left in build/fuzz.
FUZZ_SECONDS ?= 600
FUZZ_BUILD = build/fuzz
FUZZ_CFLAGS = -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_OBJECTS = $(patsubst $(BUILD)/%,$(FUZZ_BUILD)/%,$(call objects,formats))
FUZZ_TARGETS = fuzz-onnx fuzz-tflite fuzz-npy fuzz-safetensors fuzz-gguf fuzz-decode_image

.PHONY: fuzz fuzz-objects $(FUZZ_TARGETS)
fuzz: $(FUZZ_TARGETS)

fuzz-objects:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS="$(FUZZ_CFLAGS)" $(FUZZ_OBJECTS)

$(FUZZ_TARGETS): fuzz-%: fuzz-objects
	clang $(REQUIRED_CFLAGS) $(FUZZ_CFLAGS) -fsanitize=fuzzer -DFUZZED_READER='"$*"' spec/fuzz/reader.c \
	  $(FUZZ_OBJECTS) $(formats_LIBS) $$(pkg-config --libs $(notdir $(LUA))) -o $(FUZZ_BUILD)/$@
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	$(FUZZ_BUILD)/$@ -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=60 -artifact_prefix=$(FUZZ_BUILD)/$*- \
	  $(FUZZ_BUILD)/corpus/$* spec/formats/fixtures
