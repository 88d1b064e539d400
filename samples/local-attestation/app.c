/* Carries the messages between two enclaves. It learns no secret, and cannot change a message unnoticed. */
#include "keeper_u.h"
#include "worker_u.h"

#include <sgx_urts.h>

#include <stdio.h>

static sgx_enclave_id_t keeper;
static sgx_enclave_id_t worker;

/* Gives the first failure, of a call or of the function called. */
static sgx_status_t pass_secret(int tamper, size_t *secret_length) {
    sgx_dh_msg1_t msg1;
    sgx_dh_msg2_t msg2;
    sgx_dh_msg3_t msg3;
    parcel_t parcel;
    sgx_status_t result = SGX_SUCCESS;
    sgx_status_t call = keeper_offer(keeper, &result, &msg1);
    if (call == SGX_SUCCESS && result == SGX_SUCCESS)
        call = worker_request(worker, &result, &msg1, &msg2);
    if (call == SGX_SUCCESS && result == SGX_SUCCESS) {
        if (tamper)
            msg2.report.body.isv_svn++;
        call = keeper_release(keeper, &result, &msg2, &msg3, &parcel);
    }
    if (call == SGX_SUCCESS && result == SGX_SUCCESS)
        call = worker_receive(worker, &result, &msg3, &parcel, secret_length);
    return call == SGX_SUCCESS ? result : call;
}

int main(void) {
    size_t length = 0;
    sgx_status_t status = sgx_create_enclave(NSGX_ENCLAVE_KEEPER, SGX_DEBUG_FLAG, NULL, NULL, &keeper, NULL);
    if (status == SGX_SUCCESS)
        status = sgx_create_enclave(NSGX_ENCLAVE_WORKER, SGX_DEBUG_FLAG, NULL, NULL, &worker, NULL);
    if (status == SGX_SUCCESS)
        status = pass_secret(0, &length);
    if (status != SGX_SUCCESS) {
        fprintf(stderr, "cannot pass the secret: status 0x%04x\n", (unsigned)status);
        return 1;
    }
    printf("The enclaves attested each other, and the worker received a secret of %zu characters.\n", length);

    status = pass_secret(1, &length);
    printf("A report that the app had changed was %s.\n", status == SGX_SUCCESS ? "ACCEPTED" : "refused");
    sgx_destroy_enclave(keeper);
    sgx_destroy_enclave(worker);
    return status == SGX_SUCCESS;
}
