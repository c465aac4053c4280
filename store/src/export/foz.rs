//! Writing recordings as a `.foz`.

use std::{collections::BTreeMap, io::BufWriter, path::Path};

use vkwarm_cache_format::{
    Snapshot, Usage,
    seed::{SeedError, scrubbed},
};
use vkwarm_platform::temporary;
use vkwarm_recipe::{
    Hash,
    foz::{self, ExportError, ExportReport, Selected},
};

use crate::{
    cache,
    error::{Error, Result},
};

/// Whether `output` has the extension `.foz`, in any case.
pub fn is_named(output: &Path) -> bool {
    output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("foz"))
}

/// Writes `pipelines` in order of first use. `output` is replaced only if all goes well.
pub fn write(
    snapshot: &Snapshot,
    mut pipelines: Vec<(Hash, Usage)>,
    output: &Path,
) -> Result<ExportReport> {
    if output.exists() && (!output.is_file() || cache::is_a_cache(output)) {
        return Err(SeedError::Occupied { path: output.into() }.into());
    }
    pipelines.sort_by_key(|(identity, usage)| (usage.first_use, *identity));
    let mut profiles = snapshot.profiles()?;
    profiles.retain(|id, _| pipelines.iter().any(|(_, usage)| usage.profiles.contains(id)));
    let profiles: BTreeMap<_, _> =
        profiles.into_iter().map(|(id, known)| (id, scrubbed(known.profile))).collect();
    let renamed: BTreeMap<_, _> =
        profiles.iter().map(|(&id, profile)| (id, profile.id())).collect();
    let profiles = Vec::from_iter(profiles.into_values());
    let selected = pipelines.into_iter().map(|(identity, usage)| Selected {
        identity,
        foz_name: usage.foz_names.first().copied(),
        profiles: usage.profiles.iter().filter_map(|id| renamed.get(id).copied()).collect(),
    });

    let unwritable = |source| Error::Output { path: output.into(), source };
    let target =
        output.canonicalize().or_else(|_| std::path::absolute(output)).map_err(unwritable)?;
    let (folder, old) = (target.with_file_name(""), target.metadata().ok());
    let draft = temporary::file_in(&folder).map_err(unwritable)?;
    if let Some(old) = &old {
        // Some file systems have no permissions to keep.
        let _ = draft.as_file().set_permissions(old.permissions());
    }
    let object = |hash| {
        snapshot.object(hash).or_else(|error| if error.is_damage() { Ok(None) } else { Err(error) })
    };
    let report = match foz::export(
        BufWriter::new(draft.as_file()),
        &profiles,
        &Vec::from_iter(selected),
        object,
    ) {
        Ok(report) => report,
        Err(ExportError::Output(source)) => return Err(unwritable(source)),
        Err(ExportError::Source(error)) => return Err(error.into()),
    };
    if let Some((identity, reason)) =
        report.left_out.first().filter(|_| old.is_some() || report.pipelines == 0)
    {
        return Err(Error::Usage(format!(
            "{} was not written, as {} pipelines would be left out; {identity}: {reason}. \
             `vkwarm scan` supplies missing shaders, and an output that is new takes the rest",
            output.display(),
            report.left_out.len()
        )));
    }
    draft.as_file().sync_all().map_err(unwritable)?;
    temporary::persist(draft, &target).map_err(unwritable)?;
    Ok(report)
}
