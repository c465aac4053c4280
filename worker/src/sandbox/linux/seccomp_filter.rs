//! Has seccomp refuse every system call but the listed ones.
//!
//! A refused call fails with `ENOSYS` and never kills: drivers try things that they can do
//! without, and that error makes the C library fall back from calls such as `clone3` and
//! `openat2`, whose arguments a filter cannot see.

use std::collections::BTreeMap;

use libc::*;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp as Is,
    SeccompCondition, SeccompFilter, SeccompRule,
};

#[rustfmt::skip]
const ALWAYS_ALLOWED: &[c_long] = &[
    // Memory.
    SYS_brk, SYS_get_mempolicy, SYS_madvise, SYS_mbind, SYS_membarrier, SYS_memfd_create,
    SYS_mincore, SYS_mlock, SYS_mmap, SYS_mprotect, SYS_mremap, SYS_msync, SYS_munlock, SYS_munmap,
    SYS_set_mempolicy,
    // Calls on paths, which Landlock checks.
    SYS_chdir, SYS_faccessat, SYS_faccessat2, SYS_getcwd, SYS_mkdirat, SYS_readlinkat,
    SYS_renameat, SYS_renameat2, SYS_statfs, SYS_statx, SYS_unlinkat,
    // Descriptors that the process has.
    SYS_close, SYS_dup, SYS_dup3, SYS_fallocate, SYS_fdatasync, SYS_flock, SYS_fstat, SYS_fstatfs,
    SYS_fsync, SYS_ftruncate, SYS_getdents64, SYS_lseek, SYS_pipe2, SYS_pread64, SYS_preadv,
    SYS_pwrite64, SYS_pwritev, SYS_read, SYS_readv, SYS_write, SYS_writev,
    // Sockets. With neither `connect` nor `accept`, a new one leads nowhere.
    SYS_bind, SYS_getsockname, SYS_getsockopt, SYS_listen, SYS_recvfrom, SYS_recvmsg, SYS_sendmsg,
    SYS_sendto, SYS_setsockopt, SYS_shutdown,
    // Waiting.
    SYS_clock_nanosleep, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_eventfd2,
    SYS_futex, SYS_nanosleep, SYS_ppoll, SYS_pselect6, SYS_restart_syscall, SYS_sched_yield,
    SYS_timer_create, SYS_timer_delete, SYS_timer_settime, SYS_timerfd_create, SYS_timerfd_settime,
    // Threads and their own signals.
    SYS_exit, SYS_exit_group, SYS_rseq, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn,
    SYS_rt_sigtimedwait, SYS_sched_setaffinity, SYS_set_robust_list, SYS_set_tid_address,
    SYS_sigaltstack, SYS_umask,
    // Queries that change nothing.
    SYS_capget, SYS_clock_getres, SYS_clock_gettime, SYS_getcpu, SYS_getegid, SYS_geteuid,
    SYS_getgid, SYS_getgroups, SYS_getpgid, SYS_getpid, SYS_getppid, SYS_getpriority,
    SYS_getrandom, SYS_getresgid, SYS_getresuid, SYS_getrusage, SYS_gettid, SYS_gettimeofday,
    SYS_getuid, SYS_sched_get_priority_max, SYS_sched_get_priority_min, SYS_sched_getaffinity,
    SYS_sched_getparam, SYS_sched_getscheduler, SYS_sysinfo, SYS_times, SYS_uname,
];

/// The older forms of the calls above, which only x86 has.
#[cfg(any(target_arch = "x86_64", target_arch = "x86"))]
#[rustfmt::skip]
const LEGACY: &[c_long] = &[
    SYS_access, SYS_creat, SYS_dup2, SYS_epoll_create, SYS_epoll_wait, SYS_eventfd,
    SYS_fadvise64, SYS_getdents, SYS_getrlimit, SYS_lstat, SYS_mkdir, SYS_pause, SYS_pipe, SYS_poll,
    SYS_readlink, SYS_rename, SYS_rmdir, SYS_select, SYS_stat, SYS_time, SYS_unlink,
];
#[cfg(not(any(target_arch = "x86_64", target_arch = "x86")))]
const LEGACY: &[c_long] = &[];

/// The allowed calls whose names depend on the architecture.
#[cfg(target_arch = "x86_64")]
const ARCHITECTURE_SPECIFIC: &[c_long] = &[SYS_arch_prctl, SYS_newfstatat];
#[cfg(target_arch = "x86")]
const ARCHITECTURE_SPECIFIC: &[c_long] = super::i386::ALWAYS_ALLOWED;
#[cfg(not(any(target_arch = "x86_64", target_arch = "x86")))]
const ARCHITECTURE_SPECIFIC: &[c_long] = &[SYS_newfstatat];

const F_SETOWN_EX: c_int = 15;
const FIOSETOWN: c_int = 0x8901;
const SIOCSPGRP: c_int = 0x8902;
const SOCKET_TYPE_MASK: u64 = 0xf;

/// A test of a system call's argument: its index, the comparison, and the value to compare with.
type ArgumentTest = (u8, Is, c_int);

/// Filters every thread of the process.
#[allow(clippy::useless_conversion, reason = "a call's number has 32 bits on i386")]
pub fn filter() -> Result<(), seccompiler::Error> {
    let always = [ALWAYS_ALLOWED, LEGACY, ARCHITECTURE_SPECIFIC].concat();
    let mut rules: BTreeMap<i64, _> = always.iter().map(|&it| (it.into(), Vec::new())).collect();
    for (call, tests) in conditional(std::process::id() as c_int) {
        rules.entry(call.into()).or_default().push(rule(tests)?);
    }
    let refuse = SeccompAction::Errno(ENOSYS as u32);
    let architecture = if cfg!(target_arch = "x86") { "x86_64" } else { std::env::consts::ARCH };
    let filter = SeccompFilter::new(rules, refuse, SeccompAction::Allow, architecture.try_into()?)?;
    let program = BpfProgram::try_from(filter)?;
    #[cfg(target_arch = "x86")]
    let program = super::i386::retarget(program);
    seccompiler::apply_filter_all_threads(&program)
}

/// The calls that are allowed when all the tests of any one of their entries hold.
fn conditional(own_pid: c_int) -> Vec<(c_long, Vec<ArgumentTest>)> {
    let none_of = |index, values: &[c_int]| values.iter().map(|v| (index, Is::Ne, *v)).collect();
    let mut calls = vec![
        (SYS_clone, vec![(0, Is::MaskedEq(CLONE_THREAD as u64), CLONE_THREAD)]),
        (SYS_kill, vec![(0, Is::Eq, own_pid)]),
        (SYS_tgkill, vec![(0, Is::Eq, own_pid)]),
        (SYS_prlimit64, vec![(0, Is::Eq, 0)]),
        (SYS_sched_setscheduler, vec![(0, Is::Eq, 0)]),
        (SYS_setpriority, vec![(0, Is::Eq, PRIO_PROCESS as c_int), (1, Is::Eq, 0)]),
        (SYS_prctl, none_of(0, &[PR_SET_DUMPABLE, PR_SET_PDEATHSIG, PR_SET_PTRACER])),
        // A descriptor's owner gets its signals, and can be any of the user's processes.
        (SYS_fcntl, none_of(1, &[F_SETOWN, F_SETOWN_EX])),
        (SYS_ioctl, none_of(1, &[FIOSETOWN, SIOCSPGRP, TIOCSTI as c_int, TIOCLINUX as c_int])),
    ];
    // A datagram socket could send to any address without connecting.
    for call in [SYS_socket, SYS_socketpair] {
        for kind in [SOCK_STREAM, SOCK_SEQPACKET] {
            let is_kind = (1, Is::MaskedEq(SOCKET_TYPE_MASK), kind);
            calls.push((call, vec![(0, Is::Eq, AF_UNIX), is_kind]));
        }
    }
    calls.extend(open_rules(SYS_openat, 2));
    #[cfg(any(target_arch = "x86_64", target_arch = "x86"))]
    calls.extend(open_rules(SYS_open, 1));
    #[cfg(target_arch = "x86")]
    {
        calls.push((SYS_fcntl64, none_of(1, &[F_SETOWN, F_SETOWN_EX])));
        calls.extend(super::i386::SOCKET_CALLS.map(|it| (SYS_socketcall, vec![(0, Is::Eq, it)])));
    }
    calls
}

/// The rules for an `open` call whose flags are the argument with the index `flags`. They refuse
/// `O_TRUNC` on a read-only open, which Landlock allows before Linux 6.2.
fn open_rules(call: c_long, flags: u8) -> [(c_long, Vec<ArgumentTest>); 3] {
    [(O_TRUNC, 0), (O_ACCMODE, O_WRONLY), (O_ACCMODE, O_RDWR)]
        .map(|(mask, value)| (call, vec![(flags, Is::MaskedEq(mask as u64), value)]))
}

fn rule(tests: Vec<ArgumentTest>) -> Result<SeccompRule, BackendError> {
    let condition = |(index, is, value): ArgumentTest| {
        SeccompCondition::new(index, SeccompCmpArgLen::Dword, is, u64::from(value as u32))
    };
    SeccompRule::new(tests.into_iter().map(condition).collect::<Result<_, _>>()?)
}
