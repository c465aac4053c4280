//! Compares scanning a folder with only reading it, on the same threads: `scan_speed FOLDER`.

use std::{
    error::Error,
    fs,
    io::Read,
    ops::ControlFlow,
    path::PathBuf,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use rayon::prelude::*;
use vkwarm_predict::scan::{self, Event, File};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: scan_speed FOLDER")?);
    let files = scan::list(&folder)?.files;
    let modules = AtomicU64::new(0);
    let count = |event: Event<'_>| {
        if let Event::Finished { modules: more, .. } = event {
            modules.fetch_add(more, Relaxed);
        }
        ControlFlow::Continue(())
    };
    let (mut reading, mut scanning) = (Duration::MAX, Duration::MAX);
    for _ in 0..5 {
        modules.store(0, Relaxed);
        reading = reading.min(timed(|| read(&files)));
        scanning = scanning.min(timed(|| assert!(scan::scan(&files, &count))));
    }
    let bytes: u64 = files.iter().map(|it| it.size).sum();
    let speed = |time: Duration| bytes as f64 / 1e9 / time.as_secs_f64();
    println!(
        "{} files, {} MB, {} modules; best of 5",
        files.len(),
        bytes / 1_000_000,
        modules.into_inner()
    );
    println!("read {:.2} GB/s, scan {:.2} GB/s", speed(reading), speed(scanning));
    println!(
        "scanning runs at {:.2} times the speed of reading",
        reading.div_duration_f64(scanning)
    );
    Ok(())
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn read(files: &[File]) {
    files.iter().par_bridge().for_each_init(
        || vec![0; (128 << 10) + 64],
        |buffer, file| {
            // The buffer is aligned, as the fastest reader's would be.
            let start = buffer.as_ptr().align_offset(64);
            let buffer = &mut buffer[start..][..128 << 10];
            if let Ok(mut file) = fs::File::open(&file.path) {
                while file.read(buffer).is_ok_and(|count| count > 0) {}
            }
        },
    );
}
