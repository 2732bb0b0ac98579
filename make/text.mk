# The native module under glnn.text, and the comparison with Hugging Face's libraries.
MODULES += tokens
BUNDLED_MODULES += tokens
tokens_SOURCES = $(wildcard src/text/*.c src/bindings/text/*.c)
tokens_LIBS = -lpcre2-8 -lutf8proc
PYTHON ?= python3

# Downloads real tokenizers, about 20 MB. Needs Python with transformers, gguf and trl, which has real chat templates.
.PHONY: test-tokenizers
test-tokenizers: build/tokenizers/cases.json build/tokenizers/templates.json
	TOKENIZER_CASES=build/tokenizers $(MAKE) test SPECS="spec/text/agreement_spec.lua spec/text/template_spec.lua"

build/tokenizers/cases.json: spec/text/fixtures/make.py
	$(PYTHON) $< --real $(@D)
	$(PYTHON) spec/text/fixtures/make_spans.py $(@D) 100

build/tokenizers/templates.json: spec/text/fixtures/make_templates.py | build/tokenizers/cases.json
	$(PYTHON) $< --real $@

# libFuzzer on each target of spec/fuzz/text.lua; make/formats.mk has the settings.
TEXT_FUZZED = tokenizer encode template schema

.PHONY: fuzz-text-seeds $(TEXT_FUZZED:%=fuzz-%)
fuzz: $(TEXT_FUZZED:%=fuzz-%)

fuzz-text-seeds: build
	@mkdir -p $(TEXT_FUZZED:%=$(FUZZ_BUILD)/corpus/%)
	$(LUA) spec/fuzz/seed_text.lua $(FUZZ_BUILD)/corpus

$(TEXT_FUZZED:%=fuzz-%): fuzz-%: fuzz-text-seeds
	clang $(REQUIRED_CFLAGS) $(FUZZ_CFLAGS) -fsanitize=fuzzer -DFUZZED_READER='"$*"' spec/fuzz/text.c \
	  $(SHARED_SOURCES) $(tokens_SOURCES) $(tokens_LIBS) $(LUA_LIBS) -o $(FUZZ_BUILD)/$@
	$(FUZZ_BUILD)/$@ -max_total_time=$(FUZZ_SECONDS) -timeout=60 -detect_leaks=0 -artifact_prefix=$(FUZZ_BUILD)/$*- \
	  $(FUZZ_BUILD)/corpus/$*
