/*
 * @test
 * @summary Whole kilometres are printed as such
 * @bug 1234
 * @key units text
 * @library lib
 * @build length.cpp
 * @run main/ref=prints_lengths.out 30 2000
 * @run main/fail
 */
#include <cstdio>

#include "lib/length.hpp"

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) std::puts(to_text(Metres(std::stoi(argv[i]))).c_str());
  return argc > 1 ? 0 : 2;
}
