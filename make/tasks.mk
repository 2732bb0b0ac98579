# The module for sound files, which is the only one that needs libsndfile. `make SOUND_MODULE=` builds without it.
SOUND_MODULE ?= $(BUILD)/glnn/sndfile.so
SOUND_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(SHARED_SOURCES) $(wildcard src/audio/*.c src/bindings/audio/*.c))

build: $(SOUND_MODULE)

$(BUILD)/glnn/sndfile.so: $(SOUND_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(MODULE_LDFLAGS) $(CFLAGS) $(LDFLAGS) $^ -lsndfile -o $@

-include $(SOUND_OBJECTS:.o=.d)
