//! SPIR-V as archives pack it: each 32-bit word in unsigned LEB128.

/// `None` unless `packed` is exactly the words of `size` bytes of code.
pub fn decode(packed: &[u8], size: usize) -> Option<Vec<u8>> {
    if !size.is_multiple_of(4) || size / 4 > packed.len() {
        return None;
    }
    let mut code = vec![0; size];
    let mut bytes = packed.iter();
    for word in code.as_chunks_mut().0 {
        *word = next_word(&mut bytes)?.to_le_bytes();
    }
    bytes.next().is_none().then_some(code)
}

fn next_word(bytes: &mut std::slice::Iter<u8>) -> Option<u32> {
    let mut word = 0;
    for shift in [0, 7, 14, 21, 28] {
        let byte = *bytes.next()?;
        word |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return word.try_into().ok();
        }
    }
    None
}

/// Packs the whole words of `code`.
pub fn encode(code: &[u8]) -> Vec<u8> {
    let mut packed = Vec::with_capacity(code.len() / 2);
    for &word in code.as_chunks().0 {
        let mut word = u32::from_le_bytes(word);
        while word >= 0x80 {
            packed.push(word as u8 | 0x80);
            word >>= 7;
        }
        packed.push(word as u8);
    }
    packed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spirv_magic_packs_as_fossilize_packs_it() {
        assert_eq!(encode(&0x0723_0203_u32.to_le_bytes()), [0x83, 0x84, 0x8c, 0x39]);
    }

    #[test]
    fn words_of_every_width_round_trip() {
        let words = (0..32).flat_map(|bit| [1 << bit, u32::MAX >> bit]).chain([0]);
        let code: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        assert_eq!(decode(&encode(&code), code.len()), Some(code));
    }

    #[test]
    fn words_that_do_not_match_the_stated_size_are_refused() {
        assert_eq!(decode(&[1, 2], 4), None);
        assert_eq!(decode(&[1, 0x80], 8), None);
        assert_eq!(decode(&[1], 3), None);
        assert_eq!(decode(&[1], usize::MAX - 3), None);
        assert_eq!(decode(&[0xff, 0xff, 0xff, 0xff, 0x10], 4), None);
    }
}
