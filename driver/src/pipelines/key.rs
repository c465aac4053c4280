//! Reads a device's global binary key, and its keys for pipelines.
//!
//! Some NVIDIA drivers return from `vkGetPipelineKeyKHR` with a callee-saved register changed.

use ash::vk::{Device, Result as VkResult};
use vkwarm_recipe::{
    Hash,
    vk::{GetPipelineKeyKHR, PipelineBinaryKeyKHR, PipelineCreateInfoKHR},
};

use crate::DriverError;

/// A driver's key for the code that it would compile for one create-info.
#[derive(Clone, Copy, Debug)]
pub struct PipelineKey {
    bytes: [u8; 32],
    size: usize,
}

impl PipelineKey {
    pub(super) fn new(key: &PipelineBinaryKeyKHR) -> Result<Self, DriverError> {
        let size = Some(key.key_size as usize).filter(|&size| size <= key.key.len());
        Ok(Self { bytes: key.key, size: size.ok_or(DriverError::Malformed)? })
    }

    /// A key that is made from other keys.
    pub(super) fn of_keys(keys: &[Self]) -> Self {
        let Hash(hash) = Hash::of_value(&Vec::from_iter(keys.iter().map(Self::as_bytes)));
        let mut bytes = [0; 32];
        bytes[..hash.len()].copy_from_slice(&hash);
        Self { bytes, size: hash.len() }
    }

    /// Whether it is all zeros, and so tells nothing apart.
    pub(super) fn is_blank(&self) -> bool {
        self.as_bytes().iter().all(|&byte| byte == 0)
    }

    /// The key's bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.size]
    }
}

/// Calls `get_key`, and restores the callee-saved registers that the driver may have changed.
///
/// # Safety
/// As for calling `get_key` directly.
#[cfg(all(target_arch = "x86_64", unix))]
#[unsafe(naked)]
pub(super) unsafe extern "C" fn read(
    device: Device,
    info: *const PipelineCreateInfoKHR,
    key: *mut PipelineBinaryKeyKHR,
    get_key: GetPipelineKeyKHR,
) -> VkResult {
    // The 136 bytes align the stack, and keep the saved registers clear of the callee's frame.
    std::arch::naked_asm!(
        "push rbx; push rbp; push r12; push r13; push r14; push r15",
        "sub rsp, 136",
        "call rcx",
        "add rsp, 136",
        "pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx",
        "ret",
    )
}

/// Calls `get_key`.
///
/// # Safety
/// As for calling `get_key` directly.
#[cfg(not(all(target_arch = "x86_64", unix)))]
pub(super) unsafe fn read(
    device: Device,
    info: *const PipelineCreateInfoKHR,
    key: *mut PipelineBinaryKeyKHR,
    get_key: GetPipelineKeyKHR,
) -> VkResult {
    // SAFETY: the caller vouches for the function and its arguments.
    unsafe { get_key(device, info, key) }
}

#[cfg(all(test, target_arch = "x86_64", unix))]
mod tests {
    use super::*;

    /// Sets the key's size, ruins registers, and succeeds if its second argument is null.
    #[unsafe(naked)]
    unsafe extern "system" fn clobbering_driver(
        _: Device,
        _: *const PipelineCreateInfoKHR,
        _: *mut PipelineBinaryKeyKHR,
    ) -> VkResult {
        std::arch::naked_asm!(
            "mov dword ptr [rdx + 16], 32",
            "xor ebx, ebx; xor ebp, ebp; xor r12d, r12d; xor r15d, r15d",
            "mov rax, rsi",
            "ret",
        )
    }

    #[test]
    fn registers_survive_a_driver_that_ruins_them() {
        let mut key = PipelineBinaryKeyKHR::default();
        let (result, rbx, r12, r15): (i32, u64, u64, u64);
        // SAFETY: this is a C call, around which rbx is saved and the stack stays aligned.
        unsafe {
            std::arch::asm!(
                "push rbx; push rbx; mov ebx, 3",
                "call {read}",
                "mov rcx, rbx; pop rbx; pop rbx",
                read = sym read,
                in("rdi") 0_usize, in("rsi") 0_usize, in("rdx") &raw mut key,
                inout("rcx") clobbering_driver as *const () => rbx,
                inout("r12") 12_u64 => r12, inout("r15") 15_u64 => r15,
                lateout("eax") result,
                clobber_abi("C"),
            );
        }
        assert_eq!((result, key.key_size, rbx, r12, r15), (0, 32, 3, 12, 15));
    }
}
