//! Splitting a one-line script into words, as far as is needed to find its program. Nothing is expanded.

use std::ffi::{OsStr, OsString};

use vkwarm_platform::os_str;

/// The words of each command in a script for `sh -c`.
pub fn posix(script: &OsStr) -> Vec<Vec<OsString>> {
    let (mut quote, mut is_escaped) = (None, false);
    let ends_command = |&byte: &u8| {
        match (byte, quote) {
            _ if is_escaped => is_escaped = false,
            (b'\\', None | Some(b'"')) => is_escaped = true,
            (b'"' | b'\'', None) => quote = Some(byte),
            (_, Some(open)) => quote = quote.filter(|_| byte != open),
            (_, None) => return b";&|\n()".contains(&byte),
        }
        false
    };
    let commands = script.as_encoded_bytes().split(ends_command).filter_map(shlex::bytes::split);
    commands.map(|words| words.into_iter().map(os_str::from_vec).collect()).collect()
}

/// The words of a script for `cmd.exe /c`. Each `&` between its commands is a word.
pub fn cmd(script: &OsStr) -> Vec<OsString> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), Vec::new(), false);
    for &byte in script.as_encoded_bytes() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            b' ' | b'\t' if !is_quoted => words.push(std::mem::take(&mut word)),
            b'&' if !is_quoted => words.extend([std::mem::take(&mut word), vec![byte]]),
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.into_iter().filter(|word| !word.is_empty()).map(os_str::from_vec).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_separator_in_quotes_or_after_a_backslash_is_text() {
        let commands = posix(r#"cd 'a (b)';x "c\";'" d\&e|y"#.as_ref());
        assert_eq!(commands, [&["cd", "a (b)"][..], &["x", "c\";'", "d&e"], &["y"]]);
        assert_eq!(cmd(r#"cd "a & b\"&x  y"#.as_ref()), ["cd", r"a & b\", "&", "x", "y"]);
    }
}
