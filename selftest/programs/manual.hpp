// The declarations that the manual's examples assume.
#pragma once

#include <sooner/sooner.hpp>
#include <sooner/weave.hpp>

#include <atomic>
#include <set>
#include <string>
#include <thread>
#include <vector>

namespace weave = sooner::weave;

struct Example {
  std::string text;
};

struct Tickets {
  int next();
};

double measure(const std::string& variant, int volts);
std::vector<Example> load_examples();
bool parse(const std::string& text);
std::vector<std::string> example_files();
void check_file(const std::string& path);
void scenario();

#ifdef MOCKS
#include <sooner/gmock.hpp>

struct MockLock {
  MOCK_METHOD(void, open, (int));
};

struct Door {
  explicit Door(MockLock& lock);
  std::string open(int code);
};
#endif
