//! Connections between processes of the same user on the same machine.

#[cfg(feature = "supervise")]
pub use crate::system::async_io::{AsyncListener, AsyncStream};
pub use crate::system::socket::{SocketFolder, Stream};

#[cfg(test)]
mod tests {
    use std::{
        io::{ErrorKind, Read, Write},
        net::Shutdown,
        thread,
        time::Duration,
    };

    use super::*;

    #[test]
    fn a_waiting_read_holds_up_no_write_and_ends_with_a_timeout_or_a_shutdown() {
        let ((one, mut other), mut byte) = (Stream::pair().unwrap(), [0]);
        other.set_read_timeout(Some(Duration::from_millis(10))).unwrap();
        assert_eq!(other.read(&mut byte).unwrap_err().kind(), ErrorKind::WouldBlock);
        other.set_read_timeout(None).unwrap();
        thread::scope(|scope| {
            let reader = scope.spawn(|| (&one).read(&mut [0]).unwrap());
            (&one).write_all(&[7]).and_then(|()| other.read_exact(&mut byte)).unwrap();
            one.shutdown(Shutdown::Both).unwrap();
            assert_eq!((byte, reader.join().unwrap()), ([7], 0));
        });
        assert_eq!(other.read(&mut byte).unwrap(), 0);
    }

    #[test]
    #[cfg(feature = "supervise")]
    fn one_listener_has_a_folder_and_hears_a_client_that_has_left() {
        use tokio::io::AsyncReadExt;
        let home = tempfile::tempdir().unwrap();
        let path = home.path().join("daemon");
        let folder = SocketFolder::claim(&path).unwrap().unwrap();
        assert!(SocketFolder::claim(&path).unwrap().is_none() && Stream::connect(&path).is_err());
        crate::event_loop::block_on(async {
            let listener = AsyncListener::bind(&folder).unwrap();
            for sent in [1, 2] {
                Stream::connect(&path).unwrap().write_all(&[sent]).unwrap();
                let mut stream = listener.accept().await.unwrap();
                assert!(stream.is_own_user());
                assert_eq!(stream.read_u8().await.unwrap(), sent);
            }
        });
    }
}
