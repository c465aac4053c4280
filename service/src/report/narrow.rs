//! What this machine can do for 32-bit programs.

use serde::Serialize;

use super::summary::StampView;
use crate::{
    control::Control,
    driver::{Driver, narrow::HOW_TO_GET},
    launch::layer,
};

/// The `i686` part of `doctor`'s report.
#[derive(Serialize)]
pub struct Report {
    layer: Option<String>,
    /// What the 32-bit worker finds for the GPU in use.
    #[serde(flatten)]
    stamp: Option<StampView>,
    sandbox_gaps: Option<Vec<String>>,
    /// Why nothing is compiled for them.
    error: Option<String>,
}

impl Report {
    /// Asks a 32-bit worker about the GPU of `driver`.
    pub fn of(driver: &Driver, control: &Control) -> Self {
        let found = driver.probe_narrow(control);
        Self {
            layer: layer::narrow_library().map(|path| path.display().to_string()),
            stamp: found.as_ref().ok().map(|driver| driver.known_stamp().into()),
            sandbox_gaps: found.as_ref().ok().map(|driver| driver.found().sandbox_gaps.clone()),
            error: found.err().map(|error| error.to_string()),
        }
    }

    /// The same in words.
    pub fn lines(&self) -> Vec<String> {
        let Some(layer) = &self.layer else {
            return vec![format!("32-bit programs: no layer. {HOW_TO_GET}")];
        };
        let mut lines = vec![format!("32-bit programs: layer {layer}")];
        lines.extend(self.stamp.iter().map(|stamp| format!("  {stamp}")));
        lines.extend(self.sandbox_gaps.iter().map(|gaps| match &gaps[..] {
            [] => "  sandbox: whole".into(),
            gaps => format!("  sandbox: partial: {}", gaps.join("; ")),
        }));
        lines.extend(self.error.iter().map(|error| format!("  not warmed: {error}")));
        lines
    }
}
