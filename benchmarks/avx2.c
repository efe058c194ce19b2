/* Preloaded, it makes one process see a processor with AVX2 and no AVX-512, VNNI or AMX.
 *
 * ONNX Runtime has no switch for that. Linux can make the CPUID instruction fault (ARCH_SET_CPUID in arch_prctl(2)),
 * and the handler answers it with those features left out, for every library alike.
 */
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define CPUID_OPCODE 0xa20f
#define WIDE_IN_EBX 0xdc230000u /* of leaf 7: AVX-512 F, DQ, IFMA, PF, ER, CD, BW, VL */
#define WIDE_IN_ECX 0x00005842u /* VBMI, VBMI2, VNNI, BITALG, VPOPCNTDQ */
#define WIDE_IN_EDX 0x03c0010cu /* 4VNNIW, 4FMAPS, VP2INTERSECT, FP16, AMX */

static long allow_cpuid(int allowed) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed); }

static void answer(int number, siginfo_t *info, void *context) {
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  if (info->si_code != SI_KERNEL || *(unsigned short *)registers[REG_RIP] != CPUID_OPCODE) {
    signal(number, SIG_DFL); /* a real fault */
    return;
  }
  unsigned leaf = registers[REG_RAX], part = registers[REG_RCX], a, b, c, d;
  allow_cpuid(1);
  __cpuid_count(leaf, part, a, b, c, d);
  allow_cpuid(0);
  if (leaf == 7 && part == 0) b &= ~WIDE_IN_EBX, c &= ~WIDE_IN_ECX, d &= ~WIDE_IN_EDX;
  if (leaf == 7 && part == 1) a = d = 0; /* AVX-VNNI, bfloat16, AVX10 */
  registers[REG_RAX] = a, registers[REG_RBX] = b, registers[REG_RCX] = c, registers[REG_RDX] = d;
  registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void start(void) {
  struct sigaction action = {.sa_sigaction = answer, .sa_flags = SA_SIGINFO};
  if (sigaction(SIGSEGV, &action, NULL) || allow_cpuid(0)) {
    perror("This processor cannot be held to AVX2");
    exit(1);
  }
}
