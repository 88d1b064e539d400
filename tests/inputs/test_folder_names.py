"""A CMake project whose every path has spaces and letters beyond ASCII, the SDK's too."""

import os
import shutil
import time
from pathlib import Path

from tools import DATA, KEY, SDK, ToolTest

PROJECT = """cmake_minimum_required(VERSION 3.22)
project(Spaces C)
find_package(NestedSGX REQUIRED)
nsgx_add_enclave(inside EDL "my édl/the calls.edl" EDL_PATH "more édl" SOURCES "in side.c" CONFIG "my config.xml"
    KEY "my kéy.pem" POLICY "my policy.json")
nsgx_embed_policy(inside "whom to trust.json")
add_executable(app app.c)
nsgx_link_enclave(app inside)
"""
APP = """#include "the calls_u.h"
#include <sgx_urts.h>
#include <stdio.h>
int main(void) {
    sgx_enclave_id_t id;
    int number = 0;
    if (sgx_create_enclave(NSGX_ENCLAVE_INSIDE, 1, 0, 0, &id, 0) || answer(id, &number))
        return 1;
    printf("%d", number);
}
"""
INSIDE = """#include "the calls_t.h"
#include <fcntl.h>
#include <nsgx_verify.h>
int answer(void) { return open("app", O_RDONLY) >= 0 && nsgx_enclave_policy.any_enclave ? 42 : 0; }
"""


class FolderNames(ToolTest):
    def test_ninja_and_make(self):
        self.folder /= "größe 文件 (2)"
        imported = "more édl/im ported.edl"
        library = "enclave { trusted { public int answer(void); %s }; };"
        for name, text in {
            "CMakeLists.txt": PROJECT,
            "app.c": APP,
            "in side.c": INSIDE,
            "my édl/the calls.edl": 'enclave { from "im ported.edl" import *; from "sgx_tstdc.edl" import *; };',
            "my config.xml": "<EnclaveConfiguration/>",
            "my kéy.pem": Path(KEY).read_text(),
            "my policy.json": '{"version": 1, "read": ["app"]}',
            "whom to trust.json": (DATA / "tpm/policy.json").read_text(),
        }.items():
            self.write(name, text)
        sdk = self.folder / "the sdk"
        shutil.copytree(SDK, sdk, symlinks=True)

        for generator in "Ninja", "Unix Makefiles":
            with self.subTest(generator):
                build = f"bâti {generator}"
                self.write(imported, library % "")
                self.succeeds(["cmake", "-G", generator, "-B", build, f"-DCMAKE_PREFIX_PATH={sdk}"])
                self.succeeds(["cmake", "--build", build])
                self.assertEqual(self.succeeds(["env", "-C", build, "NSGX_STATE_DIR=my state", "./app"]), "42")
                self.assertNotIn("edge routines", self.succeeds(["cmake", "--build", build]))

                self.write(imported, library % "public void later(void);")
                os.utime(self.folder / imported, (time.time() + 2,) * 2)
                self.succeeds(["cmake", "--build", build, "--target", "inside_edge"])
                self.assertIn("later", (self.folder / build / "inside.edge/the calls_t.h").read_text())
