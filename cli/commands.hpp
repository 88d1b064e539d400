// The subcommands of nsgx. Each is a file of its own and a row of the table in main.cpp.
//
// A command gets its own name as argv[0], answers --help itself, and returns the exit status: 2 for a wrong
// command line. main prints any exception that escapes, and exits with 1.
#pragma once

namespace nsgx {

/// Prints what this machine offers. Returns 1 if enclaves cannot run.
int run_info(int argc, char **argv);

/// Exports and imports the root key.
int run_key(int argc, char **argv);

/// Copies the SDK's project template into a new folder.
int run_new(int argc, char **argv);

/// Checks or shows a program's policy, or writes the source of its note.
int run_policy(int argc, char **argv);

/// Seals the root key to a TPM, and prints what a relying party pins.
int run_tpm(int argc, char **argv);

/// Replaces this process with the launcher of a program.
int run_program(int argc, char **argv);

} // namespace nsgx
