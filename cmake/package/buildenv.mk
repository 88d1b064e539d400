# What Makefiles written for Intel's SDK expect from $(SGX_SDK)/buildenv.mk.

SGX_TRUSTED_LIBRARY_PATH ?= $(SGX_SDK)/lib64

# Some choose compiler flags by these two.
CC_VERSION := $(shell $(CC) -dumpversion)
CC_NO_LESS_THAN_8 := $(shell test $(firstword $(subst ., ,$(CC_VERSION))) -ge 8 && echo 1 || echo 0)

# MITIGATION_CFLAGS, MITIGATION_ASFLAGS and MITIGATION_LDFLAGS stay empty.
ifneq ($(MITIGATION-CVE-2020-0551),)
$(warning NestedSGX has no libraries hardened against load value injection; MITIGATION-CVE-2020-0551 is ignored)
endif
