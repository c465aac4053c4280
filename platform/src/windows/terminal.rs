//! Single key presses from the console.
#![allow(unsafe_code)]

use std::{io::stdin, os::windows::io::AsRawHandle};

use windows_sys::Win32::System::Console::{
    GetConsoleMode, GetNumberOfConsoleInputEvents, INPUT_RECORD, KEY_EVENT, ReadConsoleInputW,
};

use crate::types::Key;

/// The console on standard input. Its settings stay as they are, so Ctrl-C remains a signal.
pub struct Keyboard(());

impl Keyboard {
    /// Starts listening, if standard input is a console.
    pub fn listen() -> Option<Self> {
        // SAFETY: the value outlives the call. A bad handle only makes it fail.
        (unsafe { GetConsoleMode(stdin().as_raw_handle(), &mut 0) } != 0).then_some(Self(()))
    }

    /// The key that was pressed since the last call, if any. It does not wait.
    pub fn pressed(&self) -> Option<Key> {
        let (console, mut waiting, mut record) =
            (stdin().as_raw_handle(), 0, INPUT_RECORD::default());
        // SAFETY: the values outlive the calls, and a record is read as the kind that it names.
        unsafe {
            while GetNumberOfConsoleInputEvents(console, &mut waiting) != 0
                && waiting > 0
                && ReadConsoleInputW(console, &mut record, 1, &mut 0) != 0
            {
                // A key such as Ctrl alone has no character.
                if u32::from(record.EventType) == KEY_EVENT
                    && record.Event.KeyEvent.bKeyDown != 0
                    && record.Event.KeyEvent.uChar.UnicodeChar != 0
                {
                    return Some(Key::Other);
                }
            }
        }
        None
    }
}

impl Drop for Keyboard {
    /// There is nothing to put back. Callers drop a keyboard by name, for the systems where there is.
    fn drop(&mut self) {}
}
