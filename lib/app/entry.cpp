// This file is a separate archive member, so it is linked only into a program that calls sooner::run. That is
// how missing_run_check.cpp detects a program whose tests would never run.
#include <sooner/sooner.hpp>

#include "lib/app/run_program.hpp"

int sooner::run(int argc, char** argv) { return run_program(argc, argv); }
