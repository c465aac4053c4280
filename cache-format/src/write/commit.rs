//! Committing a [`Writer`]'s changes.

use super::{Writer, merged_part::MergedPart, writer::CaptureRulesState};
use crate::{Result, values::rules_note};

impl Writer {
    /// Saves all that was put and merged, shows it to readers, and deletes the finished parts.
    pub fn commit(&mut self) -> Result<()> {
        self.abandon_on_error(|writer| {
            writer.store.may_commit()?;
            writer.note_rules()?;
            writer.dictionaries.keep_copies(&mut writer.store)?;
            if writer.store.rebuilt {
                writer.withdraw_broken_results()?;
            }
            writer.store.commit()
        })?;
        self.merged_parts.drain(..).for_each(MergedPart::release);
        Ok(())
    }

    /// Rewrites the capture rules' note for the revision that is about to be committed, if all
    /// recipes follow the present rules.
    fn note_rules(&mut self) -> Result<()> {
        // A rebuilt index can uncover records that a migration had removed.
        if self.store.rebuilt {
            self.rules = CaptureRulesState::Unknown;
        }
        let noted = Some(self.revision().recordings);
        if matches!(self.rules, CaptureRulesState::Current { noted: earlier } if earlier != noted)
            && rules_note::is_needed(&self.store.manifest)
        {
            self.store.set(rules_note::key(), 0, &rules_note::encode(self.revision()))?;
            self.rules = CaptureRulesState::Current { noted };
        }
        Ok(())
    }
}
