# glnn.sndfile: sound files. Bundles leave it out, since games decode their own.
MODULES += sndfile
sndfile_SOURCES = $(wildcard src/audio/*.c src/bindings/audio/*.c)
sndfile_LIBS = -lsndfile
