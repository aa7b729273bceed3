EXTENSION = er_extension
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(EXTENSION).control)
PG_CONFIG ?= pg_config

# Objects depend on the server's headers, so each major version has a folder of its own.
BUILD ?= build/pg$(shell $(PG_CONFIG) --version | sed 's/[^0-9]*\([0-9]*\).*/\1/')

# In the order of their dependencies, which is also the order of the install script.
FOLDERS = base pg store stage quality match identity survive run steward
SOURCES := $(sort $(shell find src -name '*.cpp'))
SCRIPTS := src/schema.sql $(foreach folder,$(FOLDERS),$(sort $(shell find src -path 'src/$(folder)/*.sql')))

MODULE_big = $(EXTENSION)
OBJS = $(SOURCES:%.cpp=$(BUILD)/%.o)
DATA_built = build/$(EXTENSION)--$(EXTVERSION).sql
EXTRA_CLEAN = build

REGRESS ?= $(sort $(basename $(notdir $(wildcard sql/*.sql))))
REGRESS_OPTS = --load-extension=$(EXTENSION) --encoding=UTF8

ER_CXXFLAGS = -std=c++20 -O2 -g -Wall -Wextra -fno-strict-aliasing -fwrapv -pthread -Isrc $(EXTRA_CXXFLAGS)
ER_LIBS = -licuuc -pthread
SHLIB_LINK = -lstdc++ -lm $(ER_LIBS) $(EXTRA_CXXFLAGS)
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

SERVER_INCLUDES = -D_GNU_SOURCE -isystem $(includedir_server)

$(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(ER_CXXFLAGS) $(SERVER_INCLUDES) -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@

$(DATA_built): $(SCRIPTS)
	@mkdir -p $(@D)
	cat $^ > $@

# Relink when the library was last built for another server.
$(shlib): build/linked_for
build/linked_for: FORCE
	@mkdir -p $(@D); echo $(BUILD) | cmp -s - $@ || echo $(BUILD) > $@

.PHONY: FORCE
-include $(OBJS:.o=.d)
