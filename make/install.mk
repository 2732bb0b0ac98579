# Installing: the Lua modules, the command, and the library for C hosts. The rock holds the first two.
PREFIX ?= /usr/local
LUA_VERSION ?= $(if $(IS_LUAJIT),5.1,5.4)
LUADIR ?= $(PREFIX)/share/lua/$(LUA_VERSION)
CMODDIR ?= $(PREFIX)/lib/lua/$(LUA_VERSION)
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
BINDIR ?= $(PREFIX)/bin

# $(call install_file,FILE,FOLDER)
install_file = install -d "$(DESTDIR)$(2)" && install -m 644 $(1) "$(DESTDIR)$(2)"

# $(call install_pc,NAME,LIBRARIES). They name GL's libraries for the sake of hosts, which count on that.
install_pc = sed 's|@NAME@|$(1)|; s|@VERSION@|$(VERSION)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@LIBS@|-l$(LIBRARY_NAME) $(2)|' \
  glnn.pc.in >$(BUILD)/$(1).pc && $(call install_file,$(BUILD)/$(1).pc,$(LIBDIR)/pkgconfig)

SHEBANG := \#!
# $(call command,INTERPRETER,LUA_LINE) prints bin/glnn with that line in place of those that find a checkout.
command = { printf '%s\n' '$(SHEBANG)/usr/bin/env $(1)' '$(2)' && sed -n '/^require "glnn"/,$$p' bin/glnn; }

.PHONY: install install-command install-modules install-library uninstall test-rock
install: install-modules install-command install-library

INSTALLED_PATHS = package.path = "$(LUADIR)/?.lua;$(LUADIR)/?/init.lua;" .. package.path \
  package.cpath = "$(CMODDIR)/?.$(SO);" .. package.cpath
install-command:
	install -d "$(DESTDIR)$(BINDIR)"
	@$(call command,$(LUA),$(INSTALLED_PATHS)) >"$(DESTDIR)$(BINDIR)/glnn"
	chmod 755 "$(DESTDIR)$(BINDIR)/glnn"

install-modules: build
	@for folder in $(sort $(dir $(LUA_SOURCES:lua/%=%))); do \
	  $(call install_file,lua/$$folder*.lua,$(LUADIR)/$$folder) || exit; done
	$(call install_file,$(GENERATED_MODULES),$(LUADIR)/glnn)
	$(call install_file,$(NATIVE_MODULES),$(CMODDIR)/glnn)

install-library: $(LIBRARY)
	$(call install_file,$(LIBRARY),$(LIBDIR))
	$(call install_file,src/glnn.h,$(INCLUDEDIR))
	@$(call install_pc,$(LIBRARY_NAME),$(LIBRARY_LIBS) $(GL_LIBS))
	@$(call install_pc,$(LIBRARY_NAME)-core,$(core_LIBS) $(GL_LIBS))

# The header stays while the other interpreter's library is installed.
uninstall:
	rm -rf "$(DESTDIR)$(LUADIR)/glnn" "$(DESTDIR)$(CMODDIR)/glnn"
	rm -f "$(DESTDIR)$(BINDIR)/glnn"
	rm -f $(foreach file,lib$(LIBRARY_NAME).a pkgconfig/$(LIBRARY_NAME).pc pkgconfig/$(LIBRARY_NAME)-core.pc, \
	  "$(DESTDIR)$(LIBDIR)/$(file)")
	ls "$(DESTDIR)$(LIBDIR)"/libglnn*.a >/dev/null 2>&1 || rm -f "$(DESTDIR)$(INCLUDEDIR)/glnn.h"

test-rock:
	@$(TEST_ENVIRONMENT) spec/install/check.sh
