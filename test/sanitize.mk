# make sanitize: the suites that use a server, with the extension built under ASan and UBSan.

SANITIZED = BUILD=$(BUILD)-sanitize \
  EXTRA_CXXFLAGS='-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer $(EXTRA_CXXFLAGS)'
SERVER_SUITES = $(filter-out unit,$(SUITES))
# A server that brings its own, as conda's does, may need that one.
CXX_LIBRARY = $(or $(wildcard $(libdir)/libstdc++.so.6),$(shell $(CXX) -print-file-name=libstdc++.so))

sanitize: $(addprefix build-,$(SERVER_SUITES))
	$(MAKE) -s $(SANITIZED) all
	$(MAKE) -s $(SANITIZED) run-sanitized

# An empty library that starts ASan before any other. Started by a malloc inside newlocale, as p11-kit's constructor makes, it deadlocks.
START_ASAN = build/start_asan.so
$(START_ASAN):
	echo 'int started;' | $(CC) -x c -shared -fPIC -fsanitize=address -Wl,-z,initfirst -o $@ -

# The server is not built with them, so their runtime is preloaded. It frees its memory only by exiting, and measures
# its stack by the addresses of variables. Its user may have no access to this tree.
run-sanitized: $(START_ASAN)
	+shim=$$(mktemp --suffix=.so) && install -m 755 $< $$shim && trap "rm $$shim" EXIT && \
	  LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$shim $(CXX_LIBRARY)" \
	  ASAN_OPTIONS=detect_leaks=0:detect_stack_use_after_return=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
	  scripts/with_server.sh scripts/run_suites.sh $(BUILD) $(SERVER_SUITES)

.PHONY: sanitize run-sanitized
