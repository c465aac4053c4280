//! Counting served results as used.

use super::Writer;
use crate::{KnownStamp, KnownVariant, Result, Served, Usage, file::Table};

impl Writer {
    /// Moves the last uses that `served` names forward, and returns whether any has changed.
    pub(super) fn mark_used(&mut self, served: &Served) -> Result<bool> {
        let (last_use, mut has_changed) = (served.time, false);
        let variant = self.store.decoded::<KnownVariant>(Table::Variant.key(served.variant))?;
        if let Some(key) = variant.map(|known| Table::Stamp.key(known.stamp))
            && let Some(known) = self.store.decoded::<KnownStamp>(key)?
            && known.last_use < last_use
        {
            has_changed |= self.overwrite(key, &KnownStamp { last_use, ..known })?;
        }
        for &identity in &served.pipelines {
            let key = Table::Usage.key(self.current_name(identity)?);
            if let Some(usage) = self.store.decoded::<Usage>(key)?
                && usage.last_use < last_use
            {
                has_changed |= self.overwrite(key, &Usage { last_use, ..usage })?;
            }
        }
        Ok(has_changed)
    }
}
