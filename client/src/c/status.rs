//! Turning errors and panics into a status and a message.

use std::{
    cell::RefCell,
    ffi::{CString, c_char},
    panic::{AssertUnwindSafe, catch_unwind},
};

use crate::{Error, Result};

/// How a call ended. No failure harms the device: the program can go on without vkwarm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Status {
    /// It worked.
    Ok = 0,
    /// An argument cannot be used.
    Argument = 1,
    /// The user has set VKWARM_DISABLE.
    Disabled = 2,
    /// No folder has all of vkwarm's files.
    NotFound = 3,
    /// A file or a process cannot be used.
    System = 4,
    /// The device was made without the layer.
    NoLayer = 5,
    /// The device has a session already.
    DeviceInUse = 6,
    /// The layer was told to record nothing.
    NotRecording = 7,
    /// The session's vkwarm process did not start, or has ended. A switch starts another.
    Stopped = 8,
    /// Compiling ended early. Finished work is kept.
    Compile = 9,
    /// vkwarm has a bug.
    Internal = 10,
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Why this thread's last failed call failed, in UTF-8. It is valid until the next one fails.
#[unsafe(no_mangle)]
pub extern "C" fn vkwarm_last_error() -> *const c_char {
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs the body of a C function.
pub fn guard(body: impl FnOnce() -> Result<()>) -> Status {
    let (status, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return Status::Ok,
        Ok(Err(error)) => (status_of(&error), error.to_string()),
        Err(_) => (Status::Internal, "vkwarm has a bug, which standard error describes".into()),
    };
    let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    // A thread that is ending has nowhere to keep it.
    let _ = MESSAGE.try_with(|kept| kept.replace(message));
    status
}

/// What a pointer that must not be null points at.
pub fn given<T>(pointer: Option<T>) -> Result<T> {
    pointer.ok_or(Error::Argument("a pointer that is needed is null"))
}

fn status_of(error: &Error) -> Status {
    match error {
        Error::Argument(_) => Status::Argument,
        Error::Disabled => Status::Disabled,
        Error::NotFound { .. } => Status::NotFound,
        Error::NoHome(_) | Error::System { .. } => Status::System,
        Error::NoLayer => Status::NoLayer,
        Error::DeviceInUse => Status::DeviceInUse,
        Error::NotRecording => Status::NotRecording,
        Error::Stopped(_) => Status::Stopped,
        Error::Compile(_) => Status::Compile,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(guard(|| panic!("on purpose")), Status::Internal);
        assert!(MESSAGE.take().to_str().unwrap().contains("bug"));
    }
}
