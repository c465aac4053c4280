//! What a compiling worker finds out about each shader, and keeps for later runs.

use vkwarm_cache_format::{Record, Snapshot, Verdict};
use vkwarm_recipe::Hash;

use super::{Trouble, handle::Handle};
use crate::{part::Part, validation};

pub struct Shaders<'a> {
    pub snapshot: &'a Snapshot,
    pub part: &'a Part,
    /// Whether any finding makes a shader invalid.
    pub strict: bool,
}

impl Shaders<'_> {
    /// Refuses a shader that the driver should not see. Otherwise gives its warning, if any.
    pub(super) fn admit(&self, shader: Hash, code: &[u8]) -> Result<Option<String>, Trouble> {
        // A verdict that cannot be read is made again. So is a refusal, which an older validator
        // may have given to SPIR-V that was newer than itself.
        let verdict = match self.snapshot.verdict(shader) {
            Ok(Some(verdict @ (Verdict::Clean | Verdict::Warning(_)))) => verdict,
            _ => {
                let verdict = validation::judge(code);
                self.part.put(&Record::Verdict { shader, verdict: verdict.clone() })?;
                verdict
            }
        };
        match verdict {
            Verdict::Clean => Ok(None),
            Verdict::Warning(rule) if self.strict => {
                Err(Trouble::invalid(format!("shader {shader} breaks a rule: {rule}")))
            }
            Verdict::Warning(rule) => Ok(Some(format!("shader {shader}: {rule}"))),
            Verdict::Unparsable(why) => {
                Err(Trouble::invalid(format!("shader {shader} does not parse: {why}")))
            }
        }
    }

    /// Keeps the driver's identifier for a module, since some programs send only that.
    pub(super) fn identify(&self, shader: Hash, module: &Handle) -> Result<(), Trouble> {
        let Some((algorithm, identifier)) = module.module_identifier() else { return Ok(()) };
        if !matches!(self.snapshot.shader_by_identifier(algorithm, &identifier), Ok(Some(_))) {
            self.part.put(&Record::Identifier { algorithm, identifier, shader })?;
        }
        Ok(())
    }
}
