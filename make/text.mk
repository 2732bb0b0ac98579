# The native module under glnn.text, and the comparison with Hugging Face's libraries.
TOKENS_SOURCES = $(SHARED_SOURCES) $(wildcard src/text/*.c src/bindings/text/*.c)
TOKENS_OBJECTS = $(TOKENS_SOURCES:%.c=$(BUILD)/%.o)
TOKENS_LIBS = -lpcre2-8 -lutf8proc
PYTHON ?= python3

build: $(BUILD)/glnn/tokens.so

$(BUILD)/glnn/tokens.so: $(TOKENS_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(MODULE_LDFLAGS) $(CFLAGS) $(LDFLAGS) $^ $(TOKENS_LIBS) -o $@

# Downloads real tokenizers, about 20 MB. Needs Python with transformers and gguf.
.PHONY: test-tokenizers
test-tokenizers: build/tokenizers/cases.json
	TOKENIZER_CASES=build/tokenizers $(MAKE) test SPECS=spec/text/agreement_spec.lua

build/tokenizers/cases.json: spec/text/fixtures/make.py
	$(PYTHON) $< --real $(@D)

-include $(TOKENS_OBJECTS:.o=.d)
