# Each check can be made alone. lint-cpp keeps a stamp for each file, and looks only at what changed since.

CPP_FILES := $(sort $(shell find src test -name '*.cpp' -o -name '*.h'))
PERL_FILES := $(shell find test -name '*.pl' -o -name '*.pm')
PYTHON_FILES := $(shell find test scripts -name '*.py')
LINTS = lint-format lint-includes lint-shell lint-perl lint-python lint-plpgsql lint-cpp
LINT_FLAGS = $(ER_CXXFLAGS) $(SERVER_INCLUDES) $(TEST_INCLUDES)

run-lint:
	$(MAKE) --keep-going --output-sync $(LINTS)
	echo "lint: clean"

lint-format:
	clang-format --dry-run -Werror $(CPP_FILES)

lint-includes:
	test/lint/includes.sh

lint-shell:
	shellcheck .ci/run $(shell find scripts test -name '*.sh')

lint-perl:
	$(if $(PERL_FILES),perlcritic --quiet $(PERL_FILES))

lint-python:
	$(if $(PYTHON_FILES),test/lint/python.sh $(PYTHON_FILES))

lint-plpgsql: all
	+scripts/with_server.sh psql -Xq -f test/lint/plpgsql.sql

lint-cpp: $(patsubst %.cpp,build/lint/%.ok,$(filter %.cpp,$(CPP_FILES)))

build/lint/%.ok: %.cpp .clang-tidy
	@mkdir -p $(@D)
	$(CXX) $(LINT_FLAGS) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $(@:.ok=.d) $<
	clang-tidy --quiet $< -- $(LINT_FLAGS) -fno-caret-diagnostics
	@touch $@

.PHONY: run-lint $(LINTS)
-include $(shell find build/lint -name '*.d' 2>/dev/null)
