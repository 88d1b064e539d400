nsgx_add_enclave(tenant EDL tenant.edl SOURCES tenant.c CONFIG tenant.xml)
target_include_directories(tenant PRIVATE "${NSGX_SOURCE_DIR}")

nsgx_add_enclave(sociable_tenant EDL tenant.edl SOURCES tenant.c CONFIG tenant.xml CLONEABLE)
target_include_directories(sociable_tenant PRIVATE "${NSGX_SOURCE_DIR}")
target_compile_definitions(sociable_tenant PRIVATE WITH_REGIONS)

nsgx_test(monitor_test ENCLAVES tenant sociable_tenant SOURCES fixture.cpp service_test.cpp limits_test.cpp key_test.cpp
    cloning_test.cpp exhaustion_test.cpp soak_test.cpp)
target_include_directories(monitor_test PRIVATE "${NSGX_SOURCE_DIR}")

add_executable(tenant_app app.c)
nsgx_link_enclave(tenant_app tenant)
add_dependencies(monitor_test tenant_app)
target_compile_definitions(monitor_test PRIVATE TENANT_APP="$<TARGET_FILE:tenant_app>")
