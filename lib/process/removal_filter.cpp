#include "lib/process/removal_filter.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ipc.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "lib/process/children.hpp"

namespace sooner {
namespace {

using BpfProgram = std::vector<sock_filter>;

sock_filter load_word(std::size_t offset) {
  return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<std::uint32_t>(offset));
}

/// Continues with the next instruction if the loaded word is `value`, and otherwise skips `count`
/// instructions.
sock_filter skip_unless(std::uint32_t value, std::uint8_t count) {
  return BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count);
}

constexpr sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
constexpr sock_filter return_success = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO);
constexpr sock_filter return_esrch = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ESRCH);

/// Makes the system call `number` return `if_equal` if its argument `index` is `value`, and `otherwise` if it
/// is not.
void add_argument_rule(BpfProgram& program, std::uint32_t number, std::size_t index, std::uint32_t value,
                       sock_filter if_equal, sock_filter otherwise) {
  const std::size_t offset = offsetof(seccomp_data, args) + index * sizeof(std::uint64_t);
  program.insert(program.end(),
                 {skip_unless(number, 4), load_word(offset), skip_unless(value, 1), if_equal, otherwise});
}

}  // namespace

void block_removals() {
  BpfProgram program{load_word(offsetof(seccomp_data, nr)), skip_unless(SYS_unlinkat, 1), return_success};
#ifdef __x86_64__
  for (const std::uint32_t number : {SYS_unlink, SYS_rmdir})
    program.insert(program.end(), {skip_unless(number, 1), return_success});
#endif
  add_argument_rule(program, SYS_shmctl, 1, IPC_RMID, return_success, allow);
  add_argument_rule(program, SYS_msgctl, 1, IPC_RMID, return_success, allow);
  add_argument_rule(program, SYS_semctl, 2, IPC_RMID, return_success, allow);
  program.insert(program.end(), {BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_kill, 1, 0), allow,
                                 load_word(offsetof(seccomp_data, args))});
  // A destructor may wait for the child that it signals.
  std::vector<pid_t> allowed_ids = list_descendants();
  allowed_ids.push_back(getpid());
  for (const pid_t process_id : allowed_ids)
    program.insert(program.end(), {skip_unless(process_id, 1), allow});
  for (const pid_t child_id : list_children())
    program.insert(program.end(), {skip_unless(-child_id, 1), allow});
  program.push_back(return_esrch);

  const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L);
  prctl(PR_SET_SECCOMP, long{SECCOMP_MODE_FILTER}, &filter);
}

}  // namespace sooner
