//! Validates shaders and reads their module identifiers, and records both in the part file for
//! later runs.

use vkwarm_cache_format::{Record, Snapshot, Verdict};
use vkwarm_execute::validation;
use vkwarm_recipe::Hash;

use super::{error::ObjectError, handle::Handle};
use crate::part::PartFile;

#[derive(Clone, Copy)]
pub struct ShaderInspector<'a> {
    pub snapshot: &'a Snapshot,
    pub part: &'a PartFile,
    /// Whether a warning from the validator makes a shader invalid, as `--strict` asks.
    pub strict: bool,
    /// Whether a shader that parses is taken without validation.
    pub is_lazy: bool,
}

impl ShaderInspector<'_> {
    /// Refuses a shader that the driver should not see. Otherwise gives its warning, if any.
    pub(super) fn validate(
        &self,
        shader: Hash,
        code: &[u8],
    ) -> Result<Option<String>, ObjectError> {
        // A shader is validated again if its verdict cannot be read, or says that it does not
        // parse: an older validator may have said that of SPIR-V that was newer than itself.
        let verdict = match self.snapshot.verdict(shader) {
            Ok(Some(verdict @ (Verdict::Clean | Verdict::Warning(_)))) => verdict,
            _ if self.is_lazy && validation::parses(code) => return Ok(None),
            _ => {
                let verdict = validation::validate_spirv(code);
                self.part.put(&Record::Verdict { shader, verdict: verdict.clone() })?;
                if verdict != Verdict::Clean {
                    // The coordinator quotes it if the driver now crashes on the shader.
                    self.part.flush()?;
                }
                verdict
            }
        };
        match verdict {
            Verdict::Clean => Ok(None),
            Verdict::Warning(rule) if self.strict => {
                Err(ObjectError::invalid(format!("shader {shader} breaks a rule: {rule}")))
            }
            Verdict::Warning(rule) => Ok(Some(format!("shader {shader}: {rule}"))),
            Verdict::Unparsable(why) => {
                Err(ObjectError::invalid(format!("shader {shader} does not parse: {why}")))
            }
        }
    }

    /// Keeps the driver's identifier for a module, since some programs send only that.
    pub(super) fn record_identifier(
        &self,
        shader: Hash,
        module: &Handle,
    ) -> Result<(), ObjectError> {
        let Some((algorithm, identifier)) = module.module_identifier() else { return Ok(()) };
        if !matches!(self.snapshot.shader_by_identifier(algorithm, &identifier), Ok(Some(_))) {
            self.part.put(&Record::Identifier { algorithm, identifier, shader })?;
        }
        Ok(())
    }
}
