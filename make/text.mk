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

build/tokenizers/templates.json: spec/text/fixtures/make_templates.py | build/tokenizers/cases.json
	$(PYTHON) $< --real $@
