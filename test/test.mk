# What the suites share. A suite that has a program makes it a prerequisite of build-SUITE.

SUITES ?= unit regress gathered whole isolation model tap
TEST_INCLUDES = -Itest -isystem /usr/include/postgresql -idirafter $(includedir)

build/test/%.o: test/%.cpp
	@mkdir -p $(@D)
	$(CXX) $(ER_CXXFLAGS) -O1 -g1 $(TEST_INCLUDES) -MMD -MP -c $< -o $@

objects_of = $(patsubst %.cpp,build/%.o,$(wildcard $(1:%=test/%/*.cpp)))
-include $(wildcard build/test/*/*.d)

# pg_isolation_regress wants the specs in a folder of that name.
installcheck: build/isolation
build/isolation:
	mkdir -p $@
	ln -s ../../test/isolation $@/specs
	ln -s ../../test/isolation/expected $@/expected

run-test: all $(addprefix build-,$(SUITES))
	+scripts/with_server.sh scripts/run_suites.sh $(BUILD) $(SUITES)

run-demo: all
	+scripts/with_server.sh psql -Xq -P pager=off <examples/demo.sql

.PHONY: run-test run-demo $(addprefix build-,$(SUITES))
