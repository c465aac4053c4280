//! What a player felt of a launch, in words.

use vkwarm_store::{
    history::{Felt, Frames},
    text::count,
};

/// Such as "3 stutters, none from pipelines; 41 s of compiling saved". `None` if there is nothing to say.
pub fn headline(felt: &Felt) -> Option<String> {
    let saved = felt.saved_micros.filter(|&micros| micros >= 1000);
    let saved = saved.map(|micros| format!("{} of compiling saved", duration(micros)));
    let parts = Vec::from_iter(felt.frames.as_ref().map(stutters).into_iter().chain(saved));
    (!parts.is_empty()).then(|| parts.join("; "))
}

/// Such as "3 stutters, none from pipelines".
pub fn stutters(frames: &Frames) -> String {
    let all = count(frames.stutters, "stutter");
    match (frames.stutters, frames.pipeline_stutters) {
        (0, _) => format!("no stutter in {}", count(frames.count, "frame")),
        (1, 0) => format!("{all}, not from pipelines"),
        (_, 0) => format!("{all}, none from pipelines"),
        (1, _) => format!("{all}, from pipelines"),
        (_, some) => format!("{all}, {some} from pipelines"),
    }
}

/// Microseconds, in the unit and with the digits that a person would use.
pub fn duration(micros: u64) -> String {
    let seconds = micros as f64 / 1e6;
    match micros {
        ..1_000_000 => format!("{} ms", micros / 1000),
        1_000_000..10_000_000 => format!("{seconds:.1} s"),
        10_000_000..180_000_000 => format!("{seconds:.0} s"),
        _ => format!("{:.0} min", seconds / 60.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_headline_has_only_what_is_known() {
        let frames = |stutters, pipeline_stutters| {
            Some(Frames { count: 1200, stutters, pipeline_stutters, blocked_micros: 0 })
        };
        let line = |frames, saved_micros| headline(&Felt { frames, saved_micros, timeline: None });
        let expected = "3 stutters, none from pipelines; 41 s of compiling saved";
        assert_eq!(line(frames(3, 0), Some(41_200_000)).unwrap(), expected);
        assert_eq!(line(frames(9, 2), None).unwrap(), "9 stutters, 2 from pipelines");
        assert_eq!(line(frames(0, 0), Some(10)).unwrap(), "no stutter in 1,200 frames");
        assert_eq!(line(None, Some(250_000)).unwrap(), "250 ms of compiling saved");
        assert_eq!(line(None, None), None);
    }
}
