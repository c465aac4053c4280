//! Connections between processes of the same user on the same machine.

#[cfg(feature = "supervise")]
pub use crate::system::async_io::{AsyncListener, AsyncStream};
pub use crate::system::socket::{SocketFolder, Stream};
