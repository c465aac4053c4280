//! Repairing a cache: dropping its damaged records, so that the next run replaces them.

use crate::{Report, Result, Writer, file::REMOVED};

impl Writer {
    /// Checks the cache and, if it is damaged, drops the damaged records and withdraws the results
    /// that needed them, so that the next run replaces them. Commits, and returns the report of the
    /// check made before the repair.
    pub fn repair(&mut self) -> Result<Report> {
        self.commit()?;
        let report = self.snapshot()?.check()?;
        if !report.is_sound() {
            self.abandon_on_error(|writer| {
                writer.store.rebuild()?;
                report
                    .wrong
                    .iter()
                    .try_for_each(|key| writer.store.set(*key, REMOVED, &[]).map(drop))
            })?;
            self.commit()?;
        }
        Ok(report)
    }
}
