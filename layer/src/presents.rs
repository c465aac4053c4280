//! The times of a device's presents, on their way from the program's threads to the recorder thread.
//!
//! Noting one takes no lock, no allocation and no system call, so each device has a fixed ring in a
//! static slot.

use std::{
    ptr,
    sync::atomic::{
        AtomicBool, AtomicPtr, AtomicU64, AtomicUsize,
        Ordering::{AcqRel, Acquire, Relaxed, Release},
    },
};

/// The recorder thread empties a ring four times a second, so this allows 65,000 frames a second.
const CAPACITY: usize = 16 << 10;

/// The slots for the devices that present. A further device's frames are not noted.
pub static SLOTS: [PresentSlot; 8] = [const { PresentSlot::new() }; 8];

/// What the hook for `vkQueuePresentKHR` needs of one device.
pub struct PresentSlot {
    is_taken: AtomicBool,
    /// The next layer's function.
    pub next: AtomicPtr<()>,
    /// How many entries have been reserved, and how many have been taken out.
    reserved: AtomicUsize,
    taken: AtomicUsize,
    /// Whether a present has found the ring full. None is noted until it has been emptied.
    is_full: AtomicBool,
    /// A present's time in the upper 48 bits, and its thread in the rest. 0 is an unwritten entry.
    entries: [AtomicU64; CAPACITY],
}

impl PresentSlot {
    const fn new() -> Self {
        Self {
            is_taken: AtomicBool::new(false),
            next: AtomicPtr::new(ptr::null_mut()),
            reserved: AtomicUsize::new(0),
            taken: AtomicUsize::new(0),
            is_full: AtomicBool::new(false),
            entries: [const { AtomicU64::new(0) }; CAPACITY],
        }
    }

    /// Notes a present. `thread` is not 0.
    pub fn note(&self, micros: u64, thread: u16) {
        let has_room = |at: usize| at.wrapping_sub(self.taken.load(Acquire)) < CAPACITY;
        let reserve =
            |at| (!self.is_full.load(Relaxed) && has_room(at)).then(|| at.wrapping_add(1));
        match self.reserved.fetch_update(AcqRel, Acquire, reserve) {
            Ok(at) => self.entries[at % CAPACITY].store(micros << 16 | u64::from(thread), Release),
            Err(_) => self.is_full.store(true, Relaxed),
        }
    }
}

/// The recorder thread's end of a slot. Dropping it frees the slot.
pub struct PresentReader {
    slot: &'static PresentSlot,
    /// Whether the last call of `drain` stopped at an entry that was reserved and not yet written.
    is_waiting: bool,
}

impl PresentReader {
    /// Takes a free slot, for a device whose next layer presents with `next`.
    pub fn new(next: *mut ()) -> Option<Self> {
        let slot = SLOTS.iter().find(|slot| !slot.is_taken.swap(true, Acquire))?;
        slot.next.store(next, Release);
        let mut reader = Self { slot, is_waiting: false };
        reader.drain(|_, _| {});
        Some(reader)
    }

    pub fn slot(&self) -> &'static PresentSlot {
        self.slot
    }

    /// Gives `take` the time and thread of each present since the last call. Returns false if some
    /// came after those, and were lost.
    pub fn drain(&mut self, mut take: impl FnMut(u64, u16)) -> bool {
        let slot = self.slot;
        let was_full = slot.is_full.load(Relaxed);
        let (mut at, end) = (slot.taken.load(Relaxed), slot.reserved.load(Acquire));
        while at != end {
            let entry = slot.entries[at % CAPACITY].swap(0, Acquire);
            // An entry that stays unwritten is that of a thread which was ended inside the hook.
            self.is_waiting = entry == 0 && !self.is_waiting;
            if self.is_waiting {
                break;
            }
            if entry != 0 {
                take(entry >> 16, entry as u16);
            }
            at = at.wrapping_add(1);
        }
        slot.taken.store(at, Release);
        if was_full {
            slot.is_full.store(false, Relaxed);
        }
        !was_full
    }
}

impl Drop for PresentReader {
    fn drop(&mut self) {
        self.slot.is_taken.store(false, Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drained(reader: &mut PresentReader) -> (Vec<u64>, bool) {
        let mut times = Vec::new();
        let is_whole = reader.drain(|time, _| times.push(time));
        (times, is_whole)
    }

    #[test]
    fn a_full_ring_keeps_its_oldest_presents_and_says_that_it_lost_the_rest() {
        let mut reader = PresentReader::new(ptr::null_mut()).unwrap();
        (0..CAPACITY as u64 + 5).for_each(|time| reader.slot().note(time, 1));
        assert_eq!(drained(&mut reader), ((0..CAPACITY as u64).collect(), false));
        reader.slot().note(7, 1);
        assert_eq!(drained(&mut reader), (vec![7], true));
    }

    #[test]
    fn a_thread_that_is_ended_inside_the_hook_holds_the_others_back_only_once() {
        let mut reader = PresentReader::new(ptr::null_mut()).unwrap();
        reader.slot().reserved.fetch_add(1, Relaxed);
        reader.slot().note(7, 1);
        assert_eq!(drained(&mut reader), (vec![], true));
        assert_eq!(drained(&mut reader), (vec![7], true));
    }
}
