# The specs, and the same on other drivers. docs/testing.md describes each target.
SPECS ?= spec
JOBS ?= 2
DRIVERS ?= llvmpipe minimum desktop angle softpipe zink
# Both glnn and Mesa keep their caches under XDG_CACHE_HOME, and lavapipe complains without XDG_RUNTIME_DIR.
TEST_ENVIRONMENT = XDG_CACHE_HOME="$(CURDIR)/build" XDG_RUNTIME_DIR="$${XDG_RUNTIME_DIR:-$(CURDIR)/build}" \
  LUA="$(LUA)" JOBS=$(JOBS) BUILD="$(BUILD)" CASES="$(wildcard $(CASES))"

.PHONY: spec-helpers test test-drivers
spec-helpers: build doubles

test: spec-helpers
	@$(TEST_ENVIRONMENT) tools/run_specs.sh $(SPECS)

test-drivers: spec-helpers
	@$(TEST_ENVIRONMENT) DRIVERS="$(DRIVERS)" tools/test_drivers.sh $(SPECS)
