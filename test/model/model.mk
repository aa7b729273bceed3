build/model_test: $(call objects_of,model support)
	$(CXX) -o $@ $^ -lpq -lgtest_main -lgtest -pthread $(EXTRA_CXXFLAGS)

build-model: build/model_test
