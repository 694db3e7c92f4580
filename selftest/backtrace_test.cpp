// Files, lines and inline frames, from each form of debug information.
#include "selftest/harness.hpp"

TEST_FIXTURE(Backtrace, sooner::tag("compiles")) {
  /// Both translation units have a copy of the template, so that the linker discards one.
  static void build_crashing_program(const std::string& flags, const std::string& compiler) {
    write_file("store.hpp", R"([[gnu::always_inline]] inline void store(volatile int* target) {
      *target = 1; }
      template <class T> [[gnu::noinline]] void forward(T* target) {
      store(target); })");
    write_file("other.cpp", "#include \"store.hpp\"\nvoid call_other(int* target) { forward(target); }");
    build_test_program(
        "#include \"store.hpp\"\nint* volatile null;\nTEST(A, b) {\nforward(null); null = null; }",
        "other.cpp " + flags, compiler);
  }

  const std::string frames =
      "SIGSEGV … store … at / … store.hpp:2\n … forward<int>(int*) at / … store.hpp:4\n … t.cpp:5";
};

TEST_MATRIX(Backtrace, has_lines_and_inline_frames, (compiler, "g++", "clang++-22"),
            (flags, "-g", "-O2 -g", "-g -gz -gdwarf-4", "-g -gsplit-dwarf")) {
  build_crashing_program(flags, compiler);
  CHECK_THAT(run_shell("./t"), ExitsWith{1, frames});
}

TEST(Backtrace, has_names_and_a_hint_without_libdw) {
  build_crashing_program("-g", "g++");
  CHECK_THAT(run_shell("touch libdw.so.1 && LD_LIBRARY_PATH=$PWD ./t"),
             ExitsWith{1, "SIGSEGV … forward<int>(int*) at t+0x … Install libdw"});
}

TEST(Backtrace, reads_a_separate_debug_file_unless_it_is_stale) {
  build_crashing_program("-g", "g++");
  run_checked("objcopy --only-keep-debug t t.debug && objcopy --strip-all --add-gnu-debuglink=t.debug t");
  CHECK_THAT(run_shell("./t"), ExitsWith{1, frames});
  CHECK_THAT(run_shell("echo >>t.debug; ./t"), ExitsWith{1, "SIGSEGV … at t+0x"});
}
