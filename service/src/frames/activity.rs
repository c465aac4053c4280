//! When one thread was creating pipelines.

use std::ops::Range;

/// The times at which a thread was inside a creation.
#[derive(Default)]
pub struct Activity {
    /// Spans that do not overlap, in order, each with the sum of those before it.
    spans: Vec<(Range<u64>, u64)>,
}

impl Activity {
    /// The union of `spans`.
    pub fn new(mut spans: Vec<Range<u64>>) -> Self {
        spans.sort_unstable_by_key(|span| span.start);
        let (mut activity, mut reached, mut sum) = (Self::default(), 0, 0);
        for span in spans {
            let span = span.start.max(reached)..span.end;
            if !span.is_empty() {
                reached = span.end;
                activity.spans.push((span.clone(), sum));
                sum += span.end - span.start;
            }
        }
        activity
    }

    /// How much of `period` it covers.
    pub fn during(&self, period: Range<u64>) -> u64 {
        self.before(period.end) - self.before(period.start)
    }

    fn before(&self, time: u64) -> u64 {
        let begun = self.spans.partition_point(|(span, _)| span.start < time);
        self.spans[..begun].last().map_or(0, |(span, sum)| sum + time.min(span.end) - span.start)
    }
}
