//! Ends threads in the middle of their Vulkan calls, as Wine does.

use std::{ffi::c_void, mem, ptr, thread, time::Duration};

use ash::vk;

use crate::{
    Gpu,
    shaders::{self, Module, Number},
};

// Rust may not unwind by force through frames of its own, so this program's part is in assembly.
std::arch::global_asm!(
    ".text",
    // A signal handler, and an allocation callback, that ends its thread.
    "end_thread:",
    ".cfi_startproc",
    "push rax",
    ".cfi_adjust_cfa_offset 8",
    "xor edi, edi",
    "call {exit}@PLT",
    ".cfi_endproc",
    // A thread that makes the `Call` at its argument again and again.
    "repeat_call:",
    ".cfi_startproc",
    "push rbx",
    ".cfi_adjust_cfa_offset 8",
    ".cfi_offset rbx, -16",
    "mov rbx, rdi",
    "2: mov rdi, [rbx + 8]; mov rsi, [rbx + 16]; mov rdx, [rbx + 24]",
    "mov rcx, [rbx + 32]; mov r8, [rbx + 40]; mov r9, [rbx + 48]",
    "call [rbx]",
    "jmp 2b",
    ".cfi_endproc",
    ".globl end_thread, repeat_call",
    exit = sym libc::pthread_exit,
);

unsafe extern "C" {
    fn end_thread();
    fn repeat_call();
}

/// A function, and then its arguments.
type Call = [usize; 7];

/// Has `SIGQUIT` end the thread that gets it. Wine does this before any instance is made.
pub fn handle_quit() {
    unsafe { libc::signal(libc::SIGQUIT, end_thread as *const () as usize) };
}

/// Runs `call` on a thread until that ends: by itself, or by `SIGQUIT` after `delay`.
fn run(call: &Call, delay: Option<Duration>) {
    unsafe {
        let start = mem::transmute::<
            unsafe extern "C" fn(),
            extern "C" fn(*mut c_void) -> *mut c_void,
        >(repeat_call);
        let mut id = 0;
        assert_eq!(libc::pthread_create(&mut id, ptr::null(), start, call.as_ptr() as *mut _), 0);
        if let Some(delay) = delay {
            thread::sleep(delay);
            libc::pthread_kill(id, libc::SIGQUIT);
        }
        assert_eq!(libc::pthread_join(id, ptr::null_mut()), 0);
    }
}

/// Ends a thread inside the driver's creation of the pipeline `number`, and `signals` more at
/// whatever point they have reached in calls that take no lock of the driver's.
pub fn end_threads(gpu: &Gpu, number: u32, signals: u32) {
    let (module, number) = (Module::new(gpu, shaders::LIGHT), Number::new(number));
    let (info, mut out) = (gpu.compute_info(&module, &number), vk::Pipeline::null());
    let mut fatal = crate::allocator::callbacks();
    fatal.pfn_allocation = unsafe {
        mem::transmute::<unsafe extern "C" fn(), vk::PFN_vkAllocationFunction>(end_thread)
    };
    let (functions, device) = (gpu.device.fp_v1_0(), vk::Handle::as_raw(gpu.device.handle()));
    let (info, fatal, out) = ((&raw const info).addr(), (&raw const fatal).addr(), &raw mut out);
    let create = functions.create_compute_pipelines as usize;
    run(&[create, device as usize, 0, 1, info, fatal, out.addr()], None);
    for signal in 0..signals {
        let destroy_nothing = [functions.destroy_pipeline as usize, device as usize, 0, 0, 0, 0, 0];
        run(&destroy_nothing, Some(Duration::from_micros((200 + signal % 100).into())));
    }
}
