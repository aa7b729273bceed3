# make fuzz [FUZZ_SECONDS=300]: libFuzzer on the parser of survivorship rules. It needs clang and its runtime.

FUZZ_SECONDS ?= 300
FUZZ_SOURCES = test/fuzz/rules_fuzzer.cpp src/survive/rule_parser.cpp src/base/text.cpp

build/fuzz/rules_fuzzer: $(FUZZ_SOURCES) $(wildcard src/survive/rule_*.h src/base/*.h)
	@mkdir -p $(@D)/corpus
	clang++ -std=c++20 -O1 -g -Isrc -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	  -o $@ $(FUZZ_SOURCES) $(ER_LIBS)

fuzz: build/fuzz/rules_fuzzer
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=5 -max_len=1024 -artifact_prefix=build/fuzz/ \
	  build/fuzz/corpus test/fuzz/samples

.PHONY: fuzz
