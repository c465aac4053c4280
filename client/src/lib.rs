//! vkwarm from inside an engine or emulator, with no `vkwarm run` and nothing installed.
//!
//! 1. [`Layer::find`] and [`Layer::enable`], early in `main`.
//! 2. Add [`Layer::NAME`] to the instance's layers.
//! 3. [`Session::open`] on the device, with a [`Title`]. From then on its pipelines are recorded
//!    and served.
//! 4. Hand over create-infos, [`compile`](Session::compile), and show the
//!    [`progress`](Session::progress).
//!
//! The layer does the recording and serving. Each session has a `vkwarm` process, its companion,
//! whose workers do the compiling. `include/vkwarm.h` has the same API for C.

mod c;
mod companion;
mod device;
mod error;
mod layer;
mod progress;
mod session;
mod title;

pub use error::{Error, Result};
pub use layer::Layer;
pub use progress::{Counts, Progress, State};
pub use session::{CreateInfo, Pace, Session};
pub use title::Title;
