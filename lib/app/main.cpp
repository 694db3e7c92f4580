// An archive of its own, so the linker takes it only for a program that has no main.
#include <sooner/sooner.hpp>

int main(int argc, char** argv) { return sooner::run(argc, argv); }
