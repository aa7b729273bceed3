# make bench [N=1000000] [SEED=1] [REPEAT=3] [JOBS="hub diff ..."] [BENCH_CONF=postgresql.conf]
# BENCH_CONF=/dev/null gives PostgreSQL's defaults. Job `survey` also takes [SHAPES=pattern] [SIZES="1000 100000"].

BENCH_CONF ?= test/bench/postgresql.conf

build/bench: $(call objects_of,bench support)
	$(CXX) -o $@ $^ -lpq -pthread $(EXTRA_CXXFLAGS)

run-bench: all build/bench
	+scripts/with_server.sh -c $(BENCH_CONF) build/bench

.PHONY: run-bench
