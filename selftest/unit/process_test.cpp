// Direct tests of lib/process. They fork, but execute no shell and no test binary.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <sooner/sooner.hpp>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <vector>

#include "lib/process/child_mode.hpp"
#include "lib/process/child_process.hpp"
#include "lib/process/connected_subprocess.hpp"
#include "lib/process/message_socket.hpp"
#include "lib/process/output_capture.hpp"
#include "lib/process/proc_files.hpp"
#include "lib/process/subprocess.hpp"
#include "lib/process/wait_status.hpp"

namespace {

using namespace std::literals;
using sooner::ChildMode;
using sooner::ChildProcess;
using sooner::ChildRequest;
using sooner::MessageSocket;
using sooner::UniqueFd;

[[noreturn]] void block_forever() {
  for (;;) pause();
}

bool is_reaped(pid_t child_id) { return waitpid(child_id, nullptr, WNOHANG) < 0 && errno == ECHILD; }

bool has_close_on_exec(const UniqueFd& file) { return (fcntl(file.get(), F_GETFD) & FD_CLOEXEC) != 0; }

void write_bytes(int descriptor, std::string_view bytes) {
  REQUIRE_EQ(write(descriptor, bytes.data(), bytes.size()), std::ssize(bytes));
}

/// Writes `bytes` to `capture` in blocks that fit in a pipe of any capacity.
void write_output(const sooner::OutputCapture& capture, std::string_view bytes) {
  for (std::size_t offset = 0; offset < bytes.size(); offset += 4096) {
    write_bytes(capture.get_write_end(), bytes.substr(offset, 4096));
    capture.get_drain().drain();
  }
}

std::string get_temp_path(std::string_view name) { return std::filesystem::path(sooner::temp_dir()) / name; }

}  // namespace

TEST(ChildProcess, fork_returns_in_both_processes_and_retains_the_wait_status) {
  ChildProcess child = ChildProcess::fork();
  if (child.is_child()) _exit(7);
  CHECK_EQ(child.wait(), W_EXITCODE(7, 0));
  CHECK(child.poll() == W_EXITCODE(7, 0));
  CHECK_EQ(child.kill(), W_EXITCODE(7, 0));
}

TEST(ChildProcess, start_exits_with_0_on_return_and_with_1_on_an_exception) {
  CHECK_EQ(ChildProcess::start([] {}).wait(), 0);
  CHECK_EQ(ChildProcess::start([] { throw 5; }).wait(), W_EXITCODE(1, 0));
}

TEST(ChildProcess, destructor_kills_and_reaps_after_a_move) {
  pid_t child_id = 0;
  {
    ChildProcess owner;
    owner = ChildProcess::start(block_forever);
    child_id = owner.get_id();
    CHECK(!owner.poll());
  }
  CHECK(is_reaped(child_id));
}

TEST(ChildProcess, an_inherited_copy_does_not_kill_the_child) {
  ChildProcess child = ChildProcess::start(block_forever);
  REQUIRE_EQ(ChildProcess::start([&] { child = ChildProcess(); }).wait(), 0);
  child.send_signal(SIGUSR1);
  CHECK_EQ(child.wait(), W_EXITCODE(0, SIGUSR1));
}

TEST(ChildProcess, a_stop_is_a_state_change_and_not_a_termination) {
  ChildProcess child = ChildProcess::start(block_forever);
  child.send_signal(SIGSTOP);
  siginfo_t info{};
  REQUIRE_EQ(waitid(P_PID, child.get_id(), &info, WSTOPPED | WNOWAIT), 0);
  CHECK(!child.poll());
  CHECK(child.poll_state_change() == W_STOPCODE(SIGSTOP));
  CHECK_EQ(child.kill(), W_EXITCODE(0, SIGKILL));
}

TEST(ChildProcess, sets_the_parent_death_signal) {
  const auto exit_with_signal_number = [] {
    int signal = 0;
    prctl(PR_GET_PDEATHSIG, &signal);
    _exit(signal);
  };
  CHECK_EQ(ChildProcess::start(exit_with_signal_number).wait(), W_EXITCODE(SIGKILL, 0));
  CHECK_EQ(ChildProcess::start(exit_with_signal_number, {.parent_death_signal = SIGCHLD}).wait(),
           W_EXITCODE(SIGCHLD, 0));
}

TEST(MessageSocket, preserves_binary_bytes_and_message_boundaries) {
  auto [first_end, second_end] = sooner::create_socket_pair();
  const MessageSocket sender(std::move(first_end));
  MessageSocket receiver(std::move(second_end));
  sender.send("a\n\0\xff"sv);
  sender.send("");
  CHECK(receiver.receive() == "a\n\0\xff"s);
  CHECK(receiver.receive() == "");
  CHECK(!receiver.receive());
  CHECK(!receiver.is_closed());
}

TEST(MessageSocket, returns_a_split_message_only_after_its_last_byte) {
  auto [raw_end, receiver_end] = sooner::create_socket_pair();
  MessageSocket receiver(std::move(receiver_end));
  for (const char byte : "\3\0\0\0abc"sv) {
    CHECK(!receiver.receive());
    write_bytes(raw_end.get(), {&byte, 1});
  }
  CHECK(receiver.receive() == "abc");
}

TEST(MessageSocket, round_trips_random_messages_larger_than_the_socket_buffer) {
  const auto echo = [](MessageSocket socket) {
    while (const auto message = socket.receive(true)) socket.send(*message);
  };
  sooner::ConnectedSubprocess peer(echo, true);
  std::mt19937 generator(1);
  for (const std::size_t size : {1, 255, 256, 65532, 65536, 1 << 20}) {
    std::string message(size, '\0');
    std::ranges::generate(message, [&] { return static_cast<char>(generator()); });
    peer.get_socket().send(message);
    const bool is_identical = peer.get_socket().receive(true) == message;
    CHECK(is_identical);
  }
}

TEST(MessageSocket, delivers_only_complete_messages_from_a_closed_peer) {
  auto [raw_end, receiver_end] = sooner::create_socket_pair();
  MessageSocket receiver(std::move(receiver_end));
  // The second frame announces exactly 1 GiB, which is valid.
  write_bytes(raw_end.get(), "\1\0\0\0x\0\0\0\x40y"sv);
  raw_end = UniqueFd();
  receiver.send("raises no SIGPIPE");
  CHECK(receiver.receive(true) == "x");
  CHECK(!receiver.receive(true));
  CHECK(receiver.is_closed());
  CHECK(!receiver.has_protocol_error());
}

TEST(MessageSocket, a_size_over_1_GiB_closes_both_ends) {
  auto [raw_end, receiver_end] = sooner::create_socket_pair();
  MessageSocket receiver(std::move(receiver_end));
  write_bytes(raw_end.get(), "\1\0\0\x40"sv);
  CHECK(!receiver.receive());
  CHECK(receiver.has_protocol_error());
  MessageSocket peer(std::move(raw_end));
  CHECK(!peer.receive());
  CHECK(peer.is_closed());
}

TEST(MessageSocket, wait_for_any_returns_when_a_message_arrives) {
  auto [idle_end, unused_end] = sooner::create_socket_pair();
  const MessageSocket idle(std::move(idle_end));
  sooner::ConnectedSubprocess peer([](const MessageSocket& socket) { socket.send("ready"); }, true);
  MessageSocket::wait_for_any(std::array<const MessageSocket*, 2>{&idle, &peer.get_socket()}, 1h);
  CHECK(peer.get_socket().receive() == "ready");
}

TEST(ChildMode, a_request_round_trips_and_toggles_close_on_exec) {
  const auto [socket, trace] = sooner::create_socket_pair();
  sooner::export_child_request({ChildMode::test_server, {-1, socket.get(), -1, -1}, trace.get()});
  CHECK(!has_close_on_exec(socket));
  const ChildRequest request = sooner::take_child_request();
  CHECK(request.mode == ChildMode::test_server);
  CHECK_EQ(request.descriptors, (std::array{-1, socket.get(), -1, -1}));
  CHECK_EQ(request.trace_descriptor, trace.get());
  CHECK(has_close_on_exec(socket));
  CHECK(!has_close_on_exec(trace));
  CHECK(sooner::take_child_request().mode == ChildMode::none);
}

TEST(ChildMode, a_descendant_of_a_test_server_has_no_mode) {
  sooner::export_child_request({.mode = ChildMode::test_server});
  ChildProcess descendant =
      ChildProcess::start([] { _exit(sooner::take_child_request().mode == ChildMode::none ? 0 : 1); });
  CHECK_EQ(descendant.wait(), 0);
  CHECK(sooner::take_child_request().mode == ChildMode::test_server);
}

TEST(ChildMode, a_malformed_value_is_ignored_and_unset) {
  for (const char* value :
       {"", "1", "worker", "9 1 -1 -1 -1 -1 -1", "1 1 -1 -1 -1 -1 5x", "1 99999999999 -1 -1 -1 -1 -1"}) {
    setenv("SOONER_CHILD", value, 1);
    CHECK(sooner::take_child_request().mode == ChildMode::none);
    CHECK(std::getenv("SOONER_CHILD") == nullptr);
  }
}

TEST(ChildMode, taking_the_trace_descriptor_erases_only_that_field) {
  std::string other_entry = "SOONER_CHILDREN=1 1 -1 -1 -1 -1 8";
  std::string entry = "SOONER_CHILD=1 1 -1 -1 -1 -1 123";
  std::array<char*, 3> environment{other_entry.data(), entry.data(), nullptr};
  CHECK_EQ(sooner::take_trace_descriptor(environment.data()), 123);
  CHECK_EQ(sooner::take_trace_descriptor(environment.data()), -1);
  putenv(entry.data());
  const ChildRequest request = sooner::take_child_request();
  CHECK(request.mode == ChildMode::worker);
  CHECK_EQ(request.trace_descriptor, -1);
}

TEST(Subprocess, run_in_child_separates_the_result_from_the_output) {
  const auto outcome = sooner::run_in_child([] {
    dprintf(STDOUT_FILENO, "log");
    return "a\0b"s;
  });
  REQUIRE(outcome.has_value());
  CHECK_EQ(outcome->output, "a\0b"s);
  CHECK_EQ(outcome->error_output, "log");
}

TEST(Subprocess, an_exception_is_an_error_that_retains_the_output) {
  const auto outcome = sooner::run_in_child([]() -> std::string {
    dprintf(STDERR_FILENO, "log");
    throw std::runtime_error("invalid input");
  });
  REQUIRE(!outcome.has_value());
  CHECK_EQ(outcome.error().message, "invalid input");
  CHECK_EQ(outcome.error().partial_result.error_output, "log");
}

TEST(Subprocess, run_command_reports_why_a_program_cannot_start) {
  const auto get_error = [](const sooner::Command& command) {
    return sooner::run_command(command).error_or(sooner::ProcessError()).message;
  };
  const std::string path = get_temp_path("program");
  CHECK_EQ(get_error({}), "could not be started: the command is empty");
  CHECK_EQ(get_error({{path}}), "could not be started: No such file or directory");
  CHECK_EQ(get_error({{path}, path}), "cannot enter " + path + ": No such file or directory");
  std::ofstream(path).close();
  CHECK_EQ(get_error({{path}}), "could not be started: Permission denied");
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  CHECK(get_error({{path}}).ends_with("nor a script with a #! line"));
}

TEST(Subprocess, run_command_kills_a_program_after_its_timeout) {
  const auto outcome = sooner::run_command({.arguments = {"sleep", "1000"}, .timeout = 10ms});
  REQUIRE(!outcome.has_value());
  CHECK_EQ(outcome.error().message, "timed out after 0.01s");
  CHECK_EQ(outcome.error().partial_result.wait_status, W_EXITCODE(0, SIGKILL));
}

TEST(OutputCapture, omits_the_middle_only_of_a_range_over_64_KiB) {
  const sooner::OutputCapture capture;
  const std::string head(32768, 'a');
  const std::string tail(32768, 'z');
  write_output(capture, head + "middle" + tail);
  CHECK_EQ(capture.read(0, 65536), head + "middle" + tail.substr(6));
  CHECK_EQ(capture.read(0, capture.size()),
           head + "\n[6 bytes omitted; --live-output shows everything]\n" + tail);
}

TEST(OutputCapture, contains_finds_text_across_a_block_boundary) {
  const sooner::OutputCapture capture;
  write_output(capture, std::string((1 << 20) - 3, 'a') + "needle" + std::string(40000, 'z'));
  CHECK(capture.contains("needle"));
  CHECK(!capture.contains("needles"));
}

TEST(WaitStatus, names_the_exit_code_or_the_signal) {
  CHECK_EQ(sooner::format_wait_status(W_EXITCODE(255, 0)), "exited with code 255");
  CHECK_EQ(sooner::format_wait_status(SIGSEGV | WCOREFLAG), "was killed by SIGSEGV (Segmentation fault)");
  CHECK_EQ(sooner::get_signal_name(40), "signal 40");
}

TEST(ProcFiles, parse_numbers_skips_other_tokens) {
  CHECK_EQ(sooner::parse_numbers("12 x  7 99999999999 3\n"), (std::vector{12, 7, 3}));
  CHECK(sooner::parse_numbers("").empty());
}

TEST(ProcFiles, numeric_entries_are_sorted_by_value) {
  for (const char* name : {"10", "9", "self", "100"}) std::ofstream(get_temp_path(name)).close();
  CHECK_EQ(sooner::list_numeric_entries(get_temp_path("")), (std::vector{9, 10, 100}));
  CHECK(sooner::list_numeric_entries(get_temp_path("missing")).empty());
}

TEST(ProcFiles, a_file_lock_is_detected) {
  const UniqueFd file(open(get_temp_path("lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600));
  CHECK(!sooner::holds_file_lock(file.get()));
  REQUIRE_EQ(flock(file.get(), LOCK_EX), 0);
  CHECK(sooner::holds_file_lock(file.get()));
}
