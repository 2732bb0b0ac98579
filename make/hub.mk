# glnn.transfer: downloads from the hub. Bundles leave it out, since a game ships its models.
MODULES += transfer
transfer_SOURCES = $(wildcard src/bindings/hub/*.c) src/store/bytes.c src/platform/$(SYSTEM)/files.c
transfer_LIBS = -lcurl -lcrypto
