# The talking game of examples/gatekeeper. `make gatekeeper` plays it, `make gatekeeper-archives` makes what its players
# download, and `make bench-gatekeeper` measures those. Each first fetches and packs the models. EYES=1 adds the one that
# sees. With WINDOWS_RUNTIME, the folder of LÖVE for Windows, that archive holds a program which needs nothing else.
GATEKEEPER = examples/gatekeeper
GATEKEEPER_MODELS = $(addprefix $(GATEKEEPER)/models/,mind.gguf ears.gguf memory.gguf voice.glnn $(if $(EYES),eyes.gguf))
GATEKEEPER_PLATFORMS = linux-x86_64 windows-x86_64
SHIPPED = build/gatekeeper

mind_SOURCE = hf:HuggingFaceTB/SmolLM2-135M-Instruct
mind_WEIGHTS = q4
ears_SOURCE = hf:openai/whisper-tiny
memory_SOURCE = hf:sentence-transformers/all-MiniLM-L6-v2
eyes_SOURCE = hf:HuggingFaceTB/SmolVLM-256M-Instruct
voice_SOURCE = hf:rhasspy/piper-voices/en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx

.PHONY: gatekeeper gatekeeper-archives bench-gatekeeper
ifneq ($(notdir $(LUA)),luajit)
gatekeeper gatekeeper-archives bench-gatekeeper:
	$(MAKE) LUA=luajit $@
else
gatekeeper: $(GATEKEEPER_MODELS) build
	love $(GATEKEEPER) $(RECORDINGS)

gatekeeper-archives: $(GATEKEEPER_MODELS)
	@$(MAKE) -s bundle PLATFORMS="$(GATEKEEPER_PLATFORMS)" INTERPRETERS=luajit >/dev/null
	@for platform in $(GATEKEEPER_PLATFORMS); do \
	  RUNTIME="$$(case $$platform in windows-*) echo '$(WINDOWS_RUNTIME)' ;; esac)" $(GATEKEEPER)/ship.sh \
	    $(BUNDLES)/glnn-$(VERSION)-$$platform-luajit.zip $(SHIPPED)/gatekeeper-$$platform.zip $(GATEKEEPER_MODELS) || exit; \
	done

bench-gatekeeper: $(GATEKEEPER_MODELS) build
	@$(MAKE) -s $(WINDOWS_LOVE)
	@$(MAKE) -s gatekeeper-archives WINDOWS_RUNTIME=$(dir $(WINDOWS_LOVE))
	@xvfb-run -a -s "-screen 0 960x600x24" bench/gatekeeper.sh $(or $(BENCH),$(GATEKEEPER_PLATFORMS:%=$(SHIPPED)/gatekeeper-%.zip))
endif

$(GATEKEEPER)/models/%.gguf: | build
	@mkdir -p $(@D)
	$(LUA) bin/glnn convert $($*_SOURCE) $@ --weights $(or $($*_WEIGHTS),q8)

# The voice learns how to say the story's own words.
$(GATEKEEPER)/models/voice.glnn: | build
	@mkdir -p $(@D)
	$(LUA) bin/glnn convert $(voice_SOURCE) $@ --words $(GATEKEEPER)/story.lua
