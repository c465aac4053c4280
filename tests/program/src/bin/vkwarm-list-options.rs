//! Prints, as JSON, each variable that the driver reads, with the words that it looks for in it.
//!
//! Mesa asks the environment for every driconf option that it declares, and compares each word of a
//! list with every word of that length that it knows. This program watches both.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::{CStr, CString, c_char, c_int},
    ptr,
    sync::Mutex,
};

use vkwarm_test_program::{Gpu, Setup, fingerprints};

const LIST_ENDINGS: [&str; 3] = ["_DEBUG", "_PERFTEST", "_EXPERIMENTAL"];
const LIST_OWNERS: [&str; 3] = ["ACO_", "NVK_", "RADV_"];
const MAX_WORD: usize = 40;

struct Variable {
    /// What the driver is told that a list holds: a word of every length, none of which it knows.
    bait: Option<CString>,
    words: BTreeSet<String>,
}

static READ: Mutex<BTreeMap<String, Variable>> = Mutex::new(BTreeMap::new());

unsafe extern "C" {
    static environ: *const *const c_char;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getenv(name: *const c_char) -> *const c_char {
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    let is_list = LIST_OWNERS.iter().any(|it| name.starts_with(it))
        && LIST_ENDINGS.iter().any(|it| name.ends_with(it));
    let mut read = READ.lock().expect("no panic");
    let variable = read.entry(name.to_string()).or_insert_with(|| {
        let words: Vec<_> = (1..=MAX_WORD).map(|length| "#".repeat(length)).collect();
        let bait = CString::new(words.join(",")).ok().filter(|_| is_list);
        Variable { bait, words: BTreeSet::new() }
    });
    if let Some(bait) = &variable.bait {
        return bait.as_ptr();
    }
    let entries = (0..).map(|at| unsafe { *environ.add(at) }).take_while(|it| !it.is_null());
    let start = format!("{name}=");
    let mut entries = entries.map(|entry| unsafe { CStr::from_ptr(entry) }.to_bytes());
    entries
        .find_map(|it| it.strip_prefix(start.as_bytes()))
        .map_or(ptr::null(), |it| it.as_ptr().cast())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn secure_getenv(name: *const c_char) -> *const c_char {
    unsafe { getenv(name) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strncmp(left: *const u8, right: *const u8, most: usize) -> c_int {
    for (known, given) in [(left, right), (right, left)] {
        if most > 0 && unsafe { *given } == b'#' {
            let mut read = READ.lock().expect("no panic");
            let holds = |bait: &CString| bait.as_bytes().as_ptr_range().contains(&given);
            let word = unsafe { CStr::from_ptr(known.cast()) }.to_string_lossy().into_owned();
            let owner = read.values_mut().find(|it| it.bait.as_ref().is_some_and(holds));
            owner.map(|variable| variable.words.insert(word));
        }
    }
    let mut pairs = (0..most).map(|at| unsafe { (*left.add(at), *right.add(at)) });
    let end = pairs.find(|&(left, right)| left != right || left == 0);
    end.map_or(0, |(left, right)| c_int::from(left) - c_int::from(right))
}

fn main() {
    fingerprints::all(&Gpu::new(&Setup { statistics: true, ..Setup::default() }));
    let read = READ.lock().expect("no panic");
    let words: BTreeMap<_, _> = read.iter().map(|(name, it)| (name, &it.words)).collect();
    println!("{}", serde_json::json!(words));
}
