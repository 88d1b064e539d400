nsgx_test(porting_test SOURCES porting_test.cpp)
