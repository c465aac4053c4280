//! Damaging a chosen record of a cache.

/// Flips one byte in the value of the object `name`, in the bytes of a cache.
pub fn damage_object(cache: &mut [u8], name: [u8; 16]) {
    // A record's head has its table, which is 0, and its key. Its value starts 34 bytes on.
    let head = [&[0][..], &name].concat();
    let at = cache.windows(head.len()).position(|it| it == head).unwrap();
    cache[at + 40] ^= 0xff;
}
