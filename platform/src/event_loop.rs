//! The single-threaded event loop that the asynchronous types of this crate run on.

/// Runs `work` to its end on this thread. An [isolated](crate::child::isolate) child dies with the
/// thread that started it, so the work must never move to another thread.
pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    runtime().block_on(work)
}

/// An event loop that runs only on the thread that blocks on it.
pub fn runtime() -> tokio::runtime::Runtime {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.expect("a process can have a few descriptors for its event loop")
}
