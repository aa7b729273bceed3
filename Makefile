EXTENSION = er_extension
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(EXTENSION).control)
PG_CONFIG ?= pg_config
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))

# Objects depend on the server's headers, so each major version has a folder of its own.
BUILD ?= build/pg$(shell $(PG_CONFIG) --version 2>/dev/null | sed 's/[^0-9]*\([0-9]*\).*/\1/')

# In the order of their dependencies, which is also the order of the install script.
FOLDERS = base pg catalog store stage quality match identity survive toolbox run steward history report
SOURCES := $(sort $(shell find src -name '*.cpp'))
SQL_FILES := $(foreach folder,$(FOLDERS),$(sort $(shell find src -path 'src/$(folder)/*.sql')))

MODULE_big = $(EXTENSION)
OBJS = $(SOURCES:%.cpp=$(BUILD)/%.o)
CREATE_SQL = build/$(EXTENSION)--$(EXTVERSION).sql
UPDATE_SQL = $(patsubst src/updates/%.sql,build/$(EXTENSION)--%--$(EXTVERSION).sql,$(wildcard src/updates/*.sql))
DATA_built = $(CREATE_SQL) $(UPDATE_SQL)
EXTRA_CLEAN = build

# Naming tests of either kind on the command line runs those alone.
ifeq ($(REGRESS)$(ISOLATION),)
REGRESS := $(sort $(basename $(notdir $(wildcard sql/*.sql))))
ISOLATION := $(sort $(basename $(notdir $(wildcard test/isolation/*.spec))))
endif
REGRESS_OPTS = --load-extension=$(EXTENSION) --encoding=UTF8
ISOLATION_OPTS = $(REGRESS_OPTS) --inputdir=build/isolation

ER_CXXFLAGS = -std=c++20 -O2 -g1 -Wall -Wextra -fno-strict-aliasing -fwrapv -pthread -Isrc $(EXTRA_CXXFLAGS)
ER_LIBS = -licui18n -licuuc -pthread
SHLIB_LINK = -lstdc++ -lm $(ER_LIBS) $(EXTRA_CXXFLAGS)
override with_llvm = no

ifdef PGXS
include $(PGXS)
else
all install installcheck:
	$(error "$(PG_CONFIG) --pgxs" finds no PostgreSQL to build for: install its development files, or set PG_CONFIG)
endif

# A server built elsewhere (conda's) may name a compiler that is not here. Its libraries do not suit ours either.
ifeq ($(shell command -v $(firstword $(CXX))),)
CC = gcc
CXX = g++ -idirafter test/compat
override CFLAGS =
override LDFLAGS =
endif

SERVER_INCLUDES = -D_GNU_SOURCE -isystem $(includedir_server)

COMPILE = $(CXX) $(ER_CXXFLAGS) $(SERVER_INCLUDES) -fPIC -fvisibility=hidden

# The compiler takes the compiled header if it can use it, and else the copy beside it.
$(BUILD)/precompiled.h.gch: src/precompiled.h
	@mkdir -p $(@D)
	cp $< $(@D)
	$(COMPILE) -x c++-header -c $< -o $@

$(BUILD)/%.o: %.cpp $(BUILD)/precompiled.h.gch
	@mkdir -p $(@D)
	$(COMPILE) -include $(BUILD)/precompiled.h -MMD -MP -c $< -o $@

$(BUILD)/src/pg/module.o $(BUILD)/src/catalog/stamp.o: $(EXTENSION).control
$(foreach file,pg/module catalog/stamp,$(BUILD)/src/$(file).o build/lint/src/$(file).ok): private ER_CXXFLAGS += -DER_VERSION='"$(EXTVERSION)"'

$(CREATE_SQL): src/schema.sql $(SQL_FILES)
	@mkdir -p $(@D)
	cat $^ > $@

# An update leads straight to this release. It leaves privileges alone, as an administrator may have changed them.
$(UPDATE_SQL): build/$(EXTENSION)--%--$(EXTVERSION).sql: src/updates/%.sql $(SQL_FILES)
	@mkdir -p $(@D)
	sed -E '/^GRANT .*;$$/d; s/^CREATE (FUNCTION|PROCEDURE|AGGREGATE|VIEW) /CREATE OR REPLACE \1 /' $(SQL_FILES) | \
	  sed '/^-- Make inserts/r /dev/stdin' $< > $@

# Relink when the library was last built for another server.
$(shlib): build/linked_for
build/linked_for: FORCE
	@mkdir -p $(@D); echo $(BUILD) | cmp -s - $@ || echo $(BUILD) > $@

# These work on a fresh machine: they install what it lacks, and a second make, which then finds PGXS, does the rest.
test lint demo bench:
	@scripts/install_packages.sh $@
	@$(MAKE) -s $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc)) run-$@

# Packages are made from the last commit.
DIST = $(EXTENSION)-$(EXTVERSION)
dist:
	@mkdir -p build
	git archive --prefix=$(DIST)/ -o build/$(DIST).zip HEAD

deb:
	@scripts/install_packages.sh $@
	rm -rf build/deb && mkdir -p build/deb
	git archive --prefix=$(DIST)/ HEAD | tar -x -C build/deb
	cd build/deb/$(DIST) && pg_buildext updatecontrol && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign

.PHONY: FORCE test lint demo bench dist deb
include test/test.mk test/sanitize.mk $(wildcard test/*/*.mk)
-include $(OBJS:.o=.d)
