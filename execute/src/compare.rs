//! Decides, from repeated runs, whether two pipelines write the same output.

/// How often each pipeline runs before the two count as equal.
const ROUNDS_TO_AGREE: usize = 3;
/// How often each pipeline runs before the two count as different. It is high, so that a rare race
/// does not pass for a difference.
const ROUNDS_TO_DIFFER: usize = 16;

/// One of the two pipelines: the fresh compile, or the one loaded from the stored result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Fresh,
    Stored,
}

/// What the runs showed. Each number is the offset of the first byte in which two outputs differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// Both pipelines changed the input, always in the same way.
    Same,
    /// Neither pipeline changed the input.
    Untouched,
    /// This pipeline gave different outputs in different runs.
    Varies(Side, usize),
    /// The fresh pipeline always gave the same output, and the stored one never gave that output.
    Differs(usize),
}

/// Runs the two pipelines in turn through `run`, which returns what became of `input`. The fresh
/// pipeline goes first.
pub fn compare<E>(
    input: &[u8],
    mut run: impl FnMut(Side) -> Result<Vec<u8>, E>,
) -> Result<Comparison, E> {
    let expected = run(Side::Fresh)?;
    let (mut agreed, mut difference) = (false, None);
    for round in 1..=ROUNDS_TO_DIFFER {
        let found = first_difference(&expected, &run(Side::Stored)?);
        (agreed, difference) = (agreed || found.is_none(), difference.or(found));
        if let Some(byte) = first_difference(&expected, &run(Side::Fresh)?) {
            return Ok(Comparison::Varies(Side::Fresh, byte));
        }
        match difference {
            Some(byte) if agreed => return Ok(Comparison::Varies(Side::Stored, byte)),
            None if round == ROUNDS_TO_AGREE => break,
            _ => {}
        }
    }
    Ok(match difference {
        Some(byte) => Comparison::Differs(byte),
        None if expected == input => Comparison::Untouched,
        None => Comparison::Same,
    })
}

fn first_difference(a: &[u8], b: &[u8]) -> Option<usize> {
    (a != b).then(|| a.iter().zip(b).take_while(|(a, b)| a == b).count())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each side gives its digits in turn, and then its last for ever. The input is `0`.
    fn compared(fresh: &str, stored: &str) -> Comparison {
        let mut sides =
            [fresh, stored].map(|it| it.bytes().chain(it.bytes().rev().take(1).cycle()));
        let run = |side: Side| sides[side as usize].next().map(|byte| vec![7, byte]).ok_or(());
        compare(&[7, b'0'], run).unwrap()
    }

    #[test]
    fn only_a_changed_input_is_a_match() {
        assert_eq!(compared("1", "1"), Comparison::Same);
        assert_eq!(compared("0", "0"), Comparison::Untouched);
    }

    #[test]
    fn a_stored_pipeline_that_never_agrees_differs() {
        for (fresh, stored) in [("1", "2"), ("0", "1"), ("1", "0"), ("1", "2345")] {
            assert_eq!(compared(fresh, stored), Comparison::Differs(1), "{fresh} {stored}");
        }
    }

    #[test]
    fn a_race_that_shows_late_is_no_difference() {
        assert_eq!(compared("1111111112", "2"), Comparison::Varies(Side::Fresh, 1));
        assert_eq!(compared("1", "2222222221"), Comparison::Varies(Side::Stored, 1));
        assert_eq!(compared("1", "112"), Comparison::Varies(Side::Stored, 1));
    }
}
