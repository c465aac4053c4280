//! Command lines, which on Windows are one string that each program splits in its own way.
#![allow(unsafe_code)]

use std::{
    ffi::{OsStr, OsString},
    iter,
    os::windows::ffi::OsStrExt,
    slice,
};

use windows_sys::Win32::System::Environment::GetCommandLineW;

use super::os_str::from_wide;

const QUOTE: u16 = b'"' as u16;
const BACKSLASH: u16 = b'\\' as u16;

/// The end of this process's command line as it was written, if that is `arguments`.
pub fn own_ending_with(arguments: &[&OsStr]) -> Option<OsString> {
    // SAFETY: the line ends with a zero, and lasts as long as the process.
    let line = unsafe {
        let start = GetCommandLineW();
        slice::from_raw_parts(start, (0..).take_while(|&index| *start.add(index) != 0).count())
    };
    let own = Vec::from_iter(std::env::args_os().skip(1));
    let is_ending =
        own.len() >= arguments.len() && own[own.len() - arguments.len()..] == *arguments;
    last_words(line, arguments.len()).filter(|_| is_ending).map(from_wide)
}

/// The command line that Microsoft's C runtime splits into `words`.
pub fn join(words: &[impl AsRef<OsStr>]) -> OsString {
    let mut line = Vec::new();
    for word in words {
        line.extend((!line.is_empty()).then_some(u16::from(b' ')));
        line.push(QUOTE);
        // Backslashes are doubled only where a quote follows them.
        let mut backslashes = 0;
        for unit in word.as_ref().encode_wide() {
            line.extend(iter::repeat_n(BACKSLASH, if unit == QUOTE { backslashes + 1 } else { 0 }));
            line.push(unit);
            backslashes = if unit == BACKSLASH { backslashes + 1 } else { 0 };
        }
        line.extend(iter::repeat_n(BACKSLASH, backslashes).chain([QUOTE]));
    }
    from_wide(&line)
}

/// The part of `line` from the start of its last `count` words, as Microsoft's C runtime finds them.
fn last_words(line: &[u16], count: usize) -> Option<&[u16]> {
    let (mut starts, mut is_quoted, mut is_escaped, mut is_in_word) =
        (Vec::new(), false, false, false);
    for (index, &unit) in line.iter().enumerate() {
        let is_gap = !is_quoted && (unit == b' '.into() || unit == b'\t'.into());
        starts.extend((!is_gap && !is_in_word).then_some(index));
        is_quoted ^= unit == QUOTE && !is_escaped;
        (is_in_word, is_escaped) = (!is_gap, unit == BACKSLASH && !is_escaped);
    }
    starts.get(starts.len().checked_sub(count)?).map(|&start| &line[start..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joined_words_keep_their_quotes_and_final_backslashes() {
        assert_eq!(join(&[r"C:\a b\", "", r#"c\"d"#]), r#""C:\a b\\" "" "c\\\"d""#);
    }

    #[test]
    fn the_last_words_keep_their_quotes_and_spaces() {
        let words = r#"-Map="a b"  "c\" d" "e\\" "" "f"" g""#;
        let line = Vec::from_iter(format!(r#""C:\a b\vkwarm" run -- game {words}"#).encode_utf16());
        assert_eq!(last_words(&line, 5).map(from_wide), Some(words.into()));
        assert_eq!([last_words(&line, 0), last_words(&line, 10)], [None, None]);
    }
}
