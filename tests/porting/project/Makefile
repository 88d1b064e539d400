# Uses the SDK through the names and flags that projects written for Intel's SDK use.
# Source the SDK's environment file, then: make [SGX_MODE=HW|SIM] [all|app-static]

SGX_MODE ?= HW
include $(SGX_SDK)/buildenv.mk

ifeq ($(SGX_MODE),SIM)
sim := _sim
endif

flags := -Wall -Wextra -Wshadow -Wconversion -Wredundant-decls -Wno-attributes -Werror
CXXFLAGS += -std=c++03

.PHONY: all
all: app vault.signed.so

%_t.c %_t.h %_u.c %_u.h: %.edl
	$(SGX_SDK)/bin/x64/sgx_edger8r $< --search-path $(SGX_SDK)/include

app_objects := app.o vault_u.o
$(app_objects): vault_u.h
$(app_objects): CPPFLAGS := $(flags) $(shell pkg-config --cflags libsgx_urts$(sim))

app: $(app_objects)
	$(CXX) $^ -o $@ -Wl,--no-as-needed $(shell pkg-config --libs libsgx_urts$(sim)) -lsgx_uae_service$(sim) -lpthread

app-static: $(app_objects)
	$(CXX) $^ -o $@ $(SGX_SDK)/lib64/libsgx_urts$(sim).a -lpthread -ldl

enclave_objects := vault.o containers.o vault_t.o
$(enclave_objects): vault_t.h
$(enclave_objects): CPPFLAGS := $(flags) $(MITIGATION_CFLAGS) -nostdinc -fpie -fvisibility=hidden -fstack-protector \
	$(addprefix -I$(SGX_SDK)/,include include/tlibc include/stlport)
$(enclave_objects): CXXFLAGS += -nostdinc++

vault.so: $(enclave_objects) vault.lds
	$(CXX) $(enclave_objects) -o $@ $(MITIGATION_LDFLAGS) -nostdlib -nodefaultlibs -nostartfiles \
		-L$(SGX_TRUSTED_LIBRARY_PATH) -Wl,--whole-archive,-lsgx_trts$(sim),--no-whole-archive \
		-Wl,--start-group,-lsgx_tstdc,-lsgx_tstdcxx,-lsgx_tcrypto,-lsgx_tservice$(sim),--end-group \
		-Wl,-Bstatic,-Bsymbolic,--no-undefined,-pie,-eenclave_entry,--export-dynamic,--defsym,__ImageBase=0 \
		-Wl,--version-script=vault.lds

key.pem:
	openssl genrsa -3 -out $@ 3072

signing := -enclave vault.so -config vault.xml

ifeq ($(SGX_MODE),SIM)
vault.signed.so: vault.so vault.xml key.pem
	sgx_sign sign $(signing) -key key.pem -out $@
else
# As for a release, where the private key never meets sgx_sign.
vault.signed.so: vault.so vault.xml key.pem
	sgx_sign gendata $(signing) -out unsigned.bin
	openssl dgst -sha256 -sign key.pem -out signature.bin unsigned.bin
	openssl rsa -in key.pem -pubout -out public.pem
	sgx_sign catsig $(signing) -key public.pem -sig signature.bin -unsigned unsigned.bin -out $@
endif
