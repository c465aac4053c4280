//! Frames: a little-endian `u32` length, then that many bytes of postcard.

use std::io::{self, Read, Write};

use serde::{Serialize, de::DeserializeOwned};

/// The most bytes that a frame's body may have.
pub const MAX_FRAME: usize = 1 << 20;

/// Why a frame could not be sent or received.
#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    /// The stream failed, or ended inside a frame.
    #[error("the connection broke: {0}")]
    Io(#[from] io::Error),
    /// The body is longer than [`MAX_FRAME`].
    #[error("a message of {0} bytes is over the limit of {MAX_FRAME}")]
    TooLong(usize),
    /// The body is not a message.
    #[error("a message is malformed: {0}")]
    Malformed(#[from] postcard::Error),
    /// The body goes on after the message.
    #[error("a message has {0} bytes too many")]
    Trailing(usize),
}

/// The frame of `message`.
pub fn encode(message: &impl Serialize) -> Result<Vec<u8>, FrameError> {
    let mut frame = postcard::to_extend(message, vec![0; 4])?;
    let length = bounded(frame.len() - 4)?;
    frame[..4].copy_from_slice(&(length as u32).to_le_bytes());
    Ok(frame)
}

/// The length of the body that follows `prefix`. Call it before allocating for the body.
pub fn body_length(prefix: [u8; 4]) -> Result<usize, FrameError> {
    bounded(u32::from_le_bytes(prefix) as usize)
}

/// The message that is the whole of `body`.
pub fn decode<T: DeserializeOwned>(body: &[u8]) -> Result<T, FrameError> {
    match postcard::take_from_bytes(body)? {
        (message, []) => Ok(message),
        (_, rest) => Err(FrameError::Trailing(rest.len())),
    }
}

/// Sends one message.
pub fn write(stream: &mut impl Write, message: &impl Serialize) -> Result<(), FrameError> {
    Ok(stream.write_all(&encode(message)?)?)
}

/// Receives one message, or `None` once the stream has ended.
pub fn read<T: DeserializeOwned>(stream: &mut impl Read) -> Result<Option<T>, FrameError> {
    let mut prefix = [0; 4];
    match stream.read_exact(&mut prefix) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
        other => other?,
    }
    let mut body = vec![0; body_length(prefix)?];
    stream.read_exact(&mut body)?;
    decode(&body).map(Some)
}

fn bounded(length: usize) -> Result<usize, FrameError> {
    if length > MAX_FRAME { Err(FrameError::TooLong(length)) } else { Ok(length) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_come_back_in_order_and_then_the_stream_ends() {
        let mut stream = Vec::new();
        write(&mut stream, &"one").unwrap();
        write(&mut stream, &"two").unwrap();
        assert_eq!(stream[..8], *b"\x04\0\0\0\x03one");
        let mut stream = &stream[..];
        for expected in [Some("one"), Some("two"), None] {
            assert_eq!(read::<String>(&mut stream).unwrap().as_deref(), expected);
        }
    }

    #[test]
    fn a_long_frame_is_refused_from_its_prefix_alone() {
        let refused = read::<String>(&mut &[0xff; 4][..]);
        assert!(matches!(refused, Err(FrameError::TooLong(0xffff_ffff))));
        assert!(matches!(encode(&"x".repeat(MAX_FRAME)), Err(FrameError::TooLong(_))));
    }

    #[test]
    fn a_body_must_be_exactly_one_message() {
        assert!(matches!(decode::<String>(b"\x01ab"), Err(FrameError::Trailing(1))));
        assert!(matches!(decode::<String>(b"\x05ab"), Err(FrameError::Malformed(_))));
        assert!(matches!(read::<String>(&mut &b"\x04\0\0\0\x03o"[..]), Err(FrameError::Io(_))));
    }
}
