# The specs on a llvmpipe that is as inexact as real GPUs, and the doctor's stored results: see docs/gpus.md.
SWRAST ?= /usr/lib/$(shell $(CC) -print-multiarch)/dri/swrast_dri.so
INEXACT_SPECS ?= spec/numerics spec/tensor/operators_spec.lua spec/import/onnx_cases_spec.lua spec/import/tflite_cases_spec.lua \
  spec/image_spec.lua spec/doctor_spec.lua spec/given_cases_spec.lua
# The copy has the original's name and build, so no cache could tell their programs apart.
INEXACT_ENVIRONMENT = LIBGL_ALWAYS_SOFTWARE=1 GALLIUM_DRIVER=llvmpipe LIBGL_DRIVERS_PATH="$(CURDIR)/build/inexact" \
  MESA_SHADER_CACHE_DISABLE=true GLNN_CACHE=off EXPECT_INEXACT=1

build/inexact/swrast_dri.so: tools/inexact_llvmpipe.lua
	@mkdir -p $(@D)
	$(LUA) $< $(SWRAST) $@

doubles: $(DOUBLES)/environment.so $(DOUBLES)/subroutines.so

$(DOUBLES)/environment.so: $(DOUBLES)/environment.o
	$(LINK_MODULE)

$(DOUBLES)/subroutines.so: $(DOUBLES)/subroutines.o
	$(LINK_MODULE) $(GL_LIBS)

.PHONY: test-inexact
test-inexact: spec-helpers build/inexact/swrast_dri.so
	@$(TEST_ENVIRONMENT) $(INEXACT_ENVIRONMENT) tools/run_specs.sh $(INEXACT_SPECS)

# The doctor, on a driver that has every fault that the probe can work around.
FAULTS = "broken_isnan", "flushed_halves", "scalar_bitwise"
.PHONY: test-faulty
test-faulty: spec-helpers
	@$(TEST_ENVIRONMENT) GLNN_LIMITS=minimum GLNN_CACHE=off $(LUA) -e 'require("spec.support.faulty_driver").install($(FAULTS))' \
	  -e 'local report = require("glnn").doctor { seconds = 0 }; assert(report.passed, tostring(report))'

.PHONY: doctor-results
doctor-results: build
	$(LUA) tools/doctor_results.lua >$(BUILD)/doctor_results.lua
	mv $(BUILD)/doctor_results.lua lua/glnn/doctor/results.lua
