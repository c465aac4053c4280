//! Has Landlock refuse every file but the granted ones.

use std::path::PathBuf;

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, RulesetStatus, Scope, make_bitflags,
};

/// The newest version of Landlock that the worker is tested with. On older kernels, seccomp covers
/// what the first version lacks.
const NEWEST_ABI: ABI = ABI::V6;

/// What may be done with a file, or with everything beneath a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// List folders.
    List,
    /// List folders and read files.
    Read,
    /// List folders, and read, write and `ioctl` the files that exist.
    Device,
    /// Make, use and remove files, without listing those of others.
    Scratch,
    /// Do anything with plain files and folders.
    Own,
}

/// A path, and what may be done there. A path that does not exist grants nothing.
pub type Grant = (PathBuf, Access);

/// Why files are not confined.
#[derive(Debug, thiserror::Error)]
pub enum LandlockError {
    #[error("this kernel has no Landlock (it needs Linux 5.13, with landlock in the lsm= list)")]
    Absent,
    #[error("Landlock: {0}")]
    Refused(#[from] RulesetError),
}

impl Access {
    fn rights(self) -> BitFlags<AccessFs> {
        let read = make_bitflags!(AccessFs::{ReadFile | ReadDir});
        let scratch =
            make_bitflags!(AccessFs::{ReadFile | WriteFile | Truncate | MakeReg | RemoveFile});
        match self {
            Self::List => AccessFs::ReadDir.into(),
            Self::Read => read,
            Self::Device => read | make_bitflags!(AccessFs::{WriteFile | Truncate | IoctlDev}),
            Self::Scratch => scratch,
            Self::Own => read | scratch | make_bitflags!(AccessFs::{MakeDir | RemoveDir | Refer}),
        }
    }
}

/// Confines this thread and those that it starts.
pub fn confine(grants: &[Grant]) -> Result<(), LandlockError> {
    let mut ruleset = Ruleset::default()
        .handle_access(AccessFs::from_all(NEWEST_ABI))?
        .scope(Scope::from_all(NEWEST_ABI))?
        .create()?;
    for (path, access) in grants {
        let Ok(opened) = PathFd::new(path) else { continue };
        ruleset = ruleset.add_rule(PathBeneath::new(&opened, access.rights()))?;
        if path.starts_with("/proc") {
            // A rule belongs to an inode, and procfs makes new ones for files that nobody holds.
            std::mem::forget(opened);
        }
    }
    match ruleset.restrict_self()?.ruleset {
        RulesetStatus::NotEnforced => Err(LandlockError::Absent),
        RulesetStatus::FullyEnforced | RulesetStatus::PartiallyEnforced => Ok(()),
    }
}
