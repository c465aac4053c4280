//! What the system call filter needs on 32-bit x86, which seccompiler does not know.

use libc::*;
use seccompiler::BpfProgram;

/// The i386 forms of the calls that are always allowed.
#[rustfmt::skip]
pub const ALWAYS_ALLOWED: &[c_long] = &[
    SYS__llseek, SYS__newselect, SYS_fadvise64_64, SYS_fstat64, SYS_fstatat64, SYS_fstatfs64,
    SYS_ftruncate64, SYS_getegid32, SYS_geteuid32, SYS_getgid32, SYS_getgroups32, SYS_getresgid32,
    SYS_getresuid32, SYS_getuid32, SYS_lstat64, SYS_mmap2, SYS_set_thread_area, SYS_sigreturn,
    SYS_stat64, SYS_statfs64, SYS_ugetrlimit,
    // With 64-bit times, which the libc crate has no names for: clock_gettime, clock_getres,
    // clock_nanosleep, timerfd_settime, pselect6, ppoll, rt_sigtimedwait and futex.
    403, 406, 407, 411, 413, 414, 421, 422,
];

/// What `socketcall` may do: getsockname, send, recv, sendto, recvfrom, shutdown, setsockopt,
/// getsockopt, sendmsg and recvmsg. A filter cannot see the other arguments, and so could not tell
/// what kind of socket it would make.
pub const SOCKET_CALLS: [c_int; 10] = [6, 9, 10, 11, 12, 13, 14, 15, 16, 17];

const AUDIT_ARCH_X86_64: u32 = 0xc000_003e;
const AUDIT_ARCH_I386: u32 = 0x4000_0003;

/// Turns a filter for x86-64 into one for i386. Only the opening test of the architecture differs,
/// and that kills the process if it is wrong.
pub fn retarget(mut program: BpfProgram) -> BpfProgram {
    if let Some(test) = program.iter_mut().find(|step| step.k == AUDIT_ARCH_X86_64) {
        test.k = AUDIT_ARCH_I386;
    }
    program
}
