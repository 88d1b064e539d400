"""Python as an app, with no C of its own: host.py LIBSGX_URTS ENCLAVE.

Every argument lies in the interpreter's heap. Python's handlers lack SA_RESTART, so each signal interrupts
whichever system call libsgx_urts is in.
"""

import ctypes
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, addressof, byref, c_uint64

BLOCK_SIZE, BLOCK_COUNT, ROUNDS = 4096, 5, 20
ADD_TO_BLOCKS, AWAIT_WORD = 0, 1
Bridge = ctypes.CFUNCTYPE(ctypes.c_int, POINTER(c_uint64))


class OcallTable(ctypes.Structure):
    _fields_ = [("count", ctypes.c_size_t), ("amount_for", Bridge)]


@Bridge
def amount_for(ms):
    ms[0] = ms[1] + 1
    return 0


urts = ctypes.CDLL(sys.argv[1])
table = OcallTable(1, amount_for)
signals_seen = 0


def require(condition, complaint):
    if not condition:
        sys.exit(complaint)


def ecall(enclave, index, *arguments):
    """The result comes first in `ms`, and here every field is a word."""
    ms = (c_uint64 * (1 + len(arguments)))(0, *arguments)
    status = urts.sgx_ecall(enclave, index, byref(table), ms)
    require(status == 0, f"ECALL {index} gave status {status:#x}")
    return ms[0]


def add_repeatedly(enclave):
    data = bytearray(BLOCK_SIZE * BLOCK_COUNT)
    address = addressof(ctypes.c_char.from_buffer(data))
    for done in range(1, ROUNDS + 1):
        before = sum(data)
        require(ecall(enclave, ADD_TO_BLOCKS, address, BLOCK_COUNT) == before, "the enclave read wrong bytes")
        expected = b"".join(bytes([done * (block + 1) % 256]) * BLOCK_SIZE for block in range(BLOCK_COUNT))
        require(data == expected, "the enclave's writes are wrong")


def wait_in_enclave(enclave, pool):
    words = (c_uint64 * 9)()

    def release():
        while words[0] == 0:
            time.sleep(0.001)
        time.sleep(0.03)
        words[8] = 77

    pool.submit(release)
    require(ecall(enclave, AWAIT_WORD, addressof(words)) == 77, "the enclave read a wrong word")


def use_enclave(pool):
    enclave = c_uint64()
    status = urts.sgx_create_enclave(sys.argv[2].encode(), 0, None, None, byref(enclave), None)
    require(status == 0, f"sgx_create_enclave gave status {status:#x}")
    others = [pool.submit(add_repeatedly, enclave) for _ in range(2)]
    add_repeatedly(enclave)
    for other in others:
        other.result()
    wait_in_enclave(enclave, pool)
    require(urts.sgx_destroy_enclave(enclave) == 0, "sgx_destroy_enclave failed")


def count_signal(_number, _frame):
    global signals_seen
    signals_seen += 1


def signal_threads(threads, stop):
    while not stop.wait(0.0002):
        for thread in list(threads):
            signal.pthread_kill(thread, signal.SIGUSR1)


def main():
    signal.signal(signal.SIGALRM, count_signal)
    signal.signal(signal.SIGUSR1, count_signal)
    threads, stop = [threading.get_ident()], threading.Event()
    sender = threading.Thread(target=signal_threads, args=(threads, stop))
    with ThreadPoolExecutor(2, initializer=lambda: threads.append(threading.get_ident())) as pool:
        sender.start()
        signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
        try:
            for _ in range(3):
                use_enclave(pool)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            stop.set()
            sender.join()
    require(signals_seen > 0, "no signal arrived")
    print(f"{signals_seen} signals were handled")


main()
