//! The static slots through which the `vkCmdBindPipeline` hook finds its device's state.
//!
//! Each slot has a bind hook of its own, so that a bind takes no lock to find its device.

use std::{
    ptr,
    sync::atomic::{
        AtomicPtr,
        Ordering::{AcqRel, Acquire, Release},
    },
};

use ash::vk;

use super::bind_table::BindTable;

pub struct BindSlot {
    /// The next layer's `vkCmdBindPipeline`, or null where the slot is free.
    pub next: AtomicPtr<()>,
    pub table: BindTable,
}

pub static SLOTS: [BindSlot; 8] =
    [const { BindSlot { next: AtomicPtr::new(ptr::null_mut()), table: BindTable::new() } }; 8];

impl BindSlot {
    pub fn take(next: vk::PFN_vkCmdBindPipeline) -> Option<&'static Self> {
        let (free, next) = (ptr::null_mut(), next as *mut ());
        SLOTS.iter().find(|slot| slot.next.compare_exchange(free, next, AcqRel, Acquire).is_ok())
    }

    /// Frees the slot for another device. Its table must be empty.
    pub fn release(&self) {
        self.next.store(ptr::null_mut(), Release);
    }

    /// Turns replacing off in a forked child, where destroyed pipelines are not removed from the
    /// tables.
    pub fn abandon_all() {
        SLOTS.iter().for_each(|slot| slot.table.abandon());
    }
}
