# Real models against transformers; spec/hub_models/reference.py says how to add one.
HUB_RESULTS ?= build/hub_models

# MODELS="MiniLM t5" keeps the models whose names contain one of those words.
.PHONY: test-hub
test-hub: build
	$(PYTHON) spec/hub_models/reference.py $(HUB_RESULTS) $(MODELS)
	@$(TEST_ENVIRONMENT) $(LUA) spec/hub_models/compare.lua $(HUB_RESULTS)/chosen.json
