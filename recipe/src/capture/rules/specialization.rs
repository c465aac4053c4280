//! The rule for specialization data, of which only the bytes that a map entry covers count.

use crate::{MAX_OBJECT_BYTES, vk};

/// Entries may overlap, so their sizes can add up to far more than the data. Past this many bytes in
/// all, which no real constants reach, the data is stored whole so that capture stays linear.
const MAX_COVERED_BYTES: usize = 8 * MAX_OBJECT_BYTES;

/// Appends `data` to `out`, with a zero for each byte that none of `entries` covers.
pub fn append_covered(entries: &[vk::SpecializationMapEntry], data: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + data.len(), 0);
    let (stored, mut covered) = (&mut out[start..], 0);
    for entry in entries {
        let first = (entry.offset as usize).min(data.len());
        let range = first..first.saturating_add(entry.size).min(data.len());
        covered += range.len();
        if covered > MAX_COVERED_BYTES {
            return stored.copy_from_slice(data);
        }
        stored[range.clone()].copy_from_slice(&data[range]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(entries: &[(u32, usize)], data: &[u8]) -> Vec<u8> {
        let entry = |&(offset, size)| vk::SpecializationMapEntry { constant_id: 0, offset, size };
        let mut out = vec![9];
        append_covered(&Vec::from_iter(entries.iter().map(entry)), data, &mut out);
        assert_eq!(out.remove(0), 9);
        out
    }

    #[test]
    fn entries_may_come_in_any_order_overlap_and_reach_past_the_data() {
        let data = [1, 2, 3, 4, 5, 6, 7, 8];
        assert_eq!(stored(&[], &data), [0; 8]);
        assert_eq!(stored(&[(5, 1), (1, 2), (2, 2)], &data), [0, 2, 3, 4, 0, 6, 0, 0]);
        assert_eq!(stored(&[(6, usize::MAX), (u32::MAX, 4)], &data), [0, 0, 0, 0, 0, 0, 7, 8]);
    }

    #[test]
    fn data_that_is_covered_many_times_over_is_stored_whole() {
        let data = vec![1; MAX_OBJECT_BYTES / 2];
        assert_eq!(stored(&[(1, data.len()); 16], &data)[0], 0);
        assert_eq!(stored(&[(1, data.len()); 17], &data), data);
    }
}
