# The plain sources are those whose dependency file, which the compiler wrote, names no header of the border.
$(BUILD)/plain.a: $(OBJS)
	rm -f $@
	ar rcs $@ $$(grep -L 'src/pg/' $(OBJS:.o=.d) | sed 's/\.d$$/.o/')

$(BUILD)/unit_tests: $(call objects_of,unit) $(BUILD)/plain.a
	$(CXX) -o $@ $^ -lrapidcheck -lgmock -lgtest_main -lgtest $(ER_LIBS) $(EXTRA_CXXFLAGS)

build-unit: $(BUILD)/unit_tests
