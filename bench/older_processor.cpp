// Preloaded, this hides a processor's newer instructions from a whole program, as KAN_PROCESSOR
// says: avx512 leaves what a Skylake server has, and avx2 what a Haswell has. ONNX Runtime has no
// setting for that. Linux makes each CPUID of the process fault, and the handler answers it.
#include <asm/prctl.h>
#include <cpuid.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

constinit bool hides_avx512 = false;

bool allow_cpuid(bool allowed) {
  return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed ? 1L : 0L) == 0;
}

void answer_cpuid(int signal, siginfo_t* cause, void* context) {
  greg_t* const registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the register holds an address
  const auto* const instruction = reinterpret_cast<const char*>(registers[REG_RIP]);
  if (cause->si_code != SI_KERNEL || std::memcmp(instruction, "\x0f\xa2", 2) != 0) {
    std::signal(signal, SIG_DFL);
    return;
  }
  const auto leaf = static_cast<unsigned>(registers[REG_RAX]);
  const auto subleaf = static_cast<unsigned>(registers[REG_RCX]);
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  allow_cpuid(true);
  __cpuid_count(leaf, subleaf, eax, ebx, ecx, edx);
  allow_cpuid(false);
  if (leaf == 7) {
    // Every later vector instruction is in ECX, in EDX or in a further subleaf.
    ecx = edx = 0;
    if (subleaf > 0) eax = ebx = 0;
    ebx &= ~bit_AVX512IFMA;
    if (hides_avx512)
      ebx &= ~(bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL);
  }
  registers[REG_RAX] = eax;
  registers[REG_RBX] = ebx;
  registers[REG_RCX] = ecx;
  registers[REG_RDX] = edx;
  registers[REG_RIP] += 2;
}

[[noreturn]] void give_up(const char* reason) {
  std::fprintf(stderr, "error: %s\n", reason);
  std::_Exit(2);
}

[[gnu::constructor]] void start() {
  const char* const wanted = std::getenv("KAN_PROCESSOR");
  const std::string_view name = wanted == nullptr ? "" : wanted;
  if (name != "avx2" && name != "avx512") give_up("set KAN_PROCESSOR to avx2 or avx512");
  hides_avx512 = name == "avx2";
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = answer_cpuid;
  sigaction(SIGSEGV, &action, nullptr);
  if (!allow_cpuid(false))
    give_up("this processor cannot hide instructions; use one with cpuid_fault");
}

}  // namespace
