//! The lock-free map that every bind reads, from the program's pipeline handle to its
//! replacement's.

use std::sync::{
    OnceLock,
    atomic::{
        AtomicU32, AtomicU64, AtomicUsize,
        Ordering::{Acquire, Relaxed, Release},
    },
};

const BITS: u32 = 15;
const CELLS: usize = 1 << BITS;
/// With no more entries than this, a lookup reads one or two cells on average.
pub const CAPACITY: usize = CELLS / 2;

#[derive(Default)]
struct Cell {
    /// The program's handle, or 0 where the cell is free.
    key: AtomicU64,
    value: AtomicU64,
    /// How many entries found this cell taken and are stored further on. A search ends where this
    /// is 0.
    passed: AtomicU32,
}

/// A hash table with linear probing. Readers never wait, and write nothing. Only one thread may
/// write at a time.
///
/// Entries never move, so a reader can only be misled about a key that is being removed. Vulkan
/// forbids binding a pipeline while it is being destroyed.
pub struct BindTable {
    len: AtomicUsize,
    /// The cells, which take 768 KiB and are allocated with the first entry.
    cells: OnceLock<Box<[Cell]>>,
}

/// The cells that may hold `key`, in the order in which they are searched.
fn probe_sequence(cells: &[Cell], key: u64) -> impl Iterator<Item = &Cell> {
    // Handles are mostly aligned addresses with equal low bits, so the product's high bits are
    // used.
    let home = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - BITS)) as usize;
    (home..home + CELLS).map(move |at| &cells[at % CELLS])
}

impl BindTable {
    pub const fn new() -> Self {
        Self { len: AtomicUsize::new(0), cells: OnceLock::new() }
    }

    #[inline]
    pub fn get(&self, key: u64) -> Option<u64> {
        if self.len.load(Relaxed) == 0 || key == 0 {
            return None;
        }
        for cell in probe_sequence(self.cells.get()?, key) {
            if cell.key.load(Acquire) == key {
                return Some(cell.value.load(Relaxed));
            }
            if cell.passed.load(Relaxed) == 0 {
                break;
            }
        }
        None
    }

    /// Adds an entry. `key` must not be 0, nor in the table already.
    pub fn insert(&self, key: u64, value: u64) {
        let cells = self.cells.get_or_init(|| (0..CELLS).map(|_| Cell::default()).collect());
        for cell in probe_sequence(cells, key) {
            if cell.key.load(Relaxed) == 0 {
                cell.value.store(value, Relaxed);
                cell.key.store(key, Release);
                self.len.fetch_add(1, Relaxed);
                return;
            }
            cell.passed.fetch_add(1, Relaxed);
        }
    }

    pub fn remove(&self, key: u64) {
        let Some(cells) = self.get(key).and(self.cells.get()) else { return };
        for cell in probe_sequence(cells, key) {
            if cell.key.load(Relaxed) == key {
                cell.key.store(0, Release);
                self.len.fetch_sub(1, Relaxed);
                return;
            }
            cell.passed.fetch_sub(1, Relaxed);
        }
    }

    /// Makes every lookup fail. Nothing may be inserted afterwards.
    pub fn abandon(&self) {
        self.len.store(0, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::HashMap, sync::atomic::AtomicBool, thread};

    use super::*;

    #[test]
    fn it_agrees_with_a_map_and_churn_leaves_nothing_behind() {
        let (table, mut model) = (BindTable::new(), HashMap::new());
        let mut random = fastrand::Rng::with_seed(1);
        let keys: Vec<_> = (0..2 * CAPACITY).map(|_| random.u64(1..1 << 40) << 4).collect();
        for value in 0..200_000 {
            let key = keys[random.usize(..keys.len())];
            assert_eq!(table.get(key), model.get(&key).copied());
            if model.remove(&key).is_some() {
                table.remove(key);
            } else {
                table.insert(key, value);
                model.insert(key, value);
            }
        }
        assert_eq!(table.get(0), None);
        keys.into_iter().for_each(|key| table.remove(key));
        let is_blank = |cell: &Cell| cell.key.load(Relaxed) == 0 && cell.passed.load(Relaxed) == 0;
        assert!(table.cells.get().unwrap().iter().all(is_blank));
    }

    #[test]
    fn a_reader_always_finds_what_stays_while_its_neighbours_come_and_go() {
        let (table, is_over) = (BindTable::new(), AtomicBool::new(false));
        let mut random = fastrand::Rng::with_seed(2);
        let keys: Vec<_> = (0..CAPACITY).map(|_| random.u64(1..)).collect();
        keys.iter().for_each(|&key| table.insert(key, !key));
        let (going, staying) = keys.split_at(CAPACITY / 2);
        thread::scope(|scope| {
            scope.spawn(|| {
                for _ in 0..5 {
                    going.iter().for_each(|&key| table.remove(key));
                    going.iter().for_each(|&key| table.insert(key, !key));
                }
                is_over.store(true, Relaxed);
            });
            while staying.iter().all(|&key| table.get(key) == Some(!key)) {
                if is_over.load(Relaxed) {
                    return;
                }
            }
            panic!("an entry was lost");
        });
    }
}
