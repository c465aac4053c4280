//! Judges SPIR-V with spirv-tools, by rules that hold for every driver.
#![allow(unsafe_code)]

use std::{
    ffi::{CStr, c_void},
    ptr,
};

use spirv_tools_sys::{
    diagnostics::{self, Diagnostic},
    shared::{self, SpirvResult, TargetEnv, ToolContext},
    val::{self, ValidatorOptions},
};
use vkwarm_cache_format::Verdict;
use vkwarm_recipe::spirv::Module;

// The library has these, and its bindings do not.
unsafe extern "C" {
    fn spvValidatorOptionsSetFriendlyNames(options: *mut ValidatorOptions, on: bool);
    fn spvValidatorOptionsSetAllowLocalSizeId(options: *mut ValidatorOptions, on: bool);
    fn spvValidatorOptionsSetWorkgroupScalarBlockLayout(options: *mut ValidatorOptions, on: bool);
    fn spvBinaryParse(
        context: *const ToolContext,
        user_data: *mut c_void,
        words: *const u32,
        word_count: usize,
        on_header: *const c_void,
        on_instruction: *const c_void,
        diagnostic: *mut *mut Diagnostic,
    ) -> SpirvResult;
}

thread_local! {
    static VALIDATOR: Validator = Validator::new();
}

/// The words of a module. Bytes past the last whole word are left out.
pub fn words(code: &[u8]) -> Vec<u32> {
    code.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// What the validator makes of `code`.
pub fn judge(code: &[u8]) -> Verdict {
    let module = match Module::parse(code) {
        Ok(module) => module,
        Err(error) => return Verdict::Unparsable(error.to_string()),
    };
    let words = words(code);
    VALIDATOR.with(|validator| {
        let Err(finding) = validator.validate(&words) else { return Verdict::Clean };
        // A module has no length, so a cut between two instructions shows only in what is missing.
        if module.entry_points.is_empty() || !module.has_every_callee() {
            return Verdict::Unparsable("it lacks an entry point, or a function it calls".into());
        }
        match validator.parse(&words) {
            Err(reason) if !is_newer_than_validator(&reason) => Verdict::Unparsable(reason),
            _ => Verdict::Warning(finding),
        }
    })
}

/// Whether the parser stopped at a name that it does not know, which a driver well may.
///
/// Whatever is new in SPIR-V comes with a capability, an instruction set or a version, all of which
/// a module declares first. An unknown opcode or operand without one of those is damage.
fn is_newer_than_validator(reason: &str) -> bool {
    ["Invalid capability operand", "Invalid extended instruction import", "Invalid SPIR-V header"]
        .iter()
        .any(|start| reason.starts_with(start))
}

struct Validator {
    context: *mut ToolContext,
    options: *mut ValidatorOptions,
}

impl Validator {
    /// Allows whatever some device allows, since a verdict is shared by all of them.
    fn new() -> Self {
        // SAFETY: the setters get the options that were just made.
        unsafe {
            let options = val::validator_options_create();
            val::validator_options_set_scalar_block_layout(options, true);
            spvValidatorOptionsSetWorkgroupScalarBlockLayout(options, true);
            spvValidatorOptionsSetAllowLocalSizeId(options, true);
            // Naming every id takes a pass of its own, even over a module with nothing to report.
            spvValidatorOptionsSetFriendlyNames(options, false);
            Self { context: shared::context_create(TargetEnv::Vulkan_1_4), options }
        }
    }

    fn validate(&self, words: &[u32]) -> Result<(), String> {
        let binary = shared::Binary { code: words.as_ptr(), size: words.len() };
        // SAFETY: the context and options are live, and `binary` describes a slice.
        diagnose(|out| unsafe {
            val::validate_with_options(self.context, self.options, &binary, out)
        })
    }

    fn parse(&self, words: &[u32]) -> Result<(), String> {
        let (start, count, none) = (words.as_ptr(), words.len(), ptr::null_mut());
        // SAFETY: as above; the callbacks are optional.
        diagnose(|out| unsafe { spvBinaryParse(self.context, none, start, count, none, none, out) })
    }
}

impl Drop for Validator {
    fn drop(&mut self) {
        // SAFETY: both were made by `new`, and are not used again.
        unsafe {
            val::validator_options_destroy(self.options);
            shared::context_destroy(self.context);
        }
    }
}

/// Runs a call of the library, and gives the first line of its complaint.
fn diagnose(call: impl FnOnce(*mut *mut Diagnostic) -> SpirvResult) -> Result<(), String> {
    let mut diagnostic = ptr::null_mut();
    let result = call(&raw mut diagnostic);
    // SAFETY: the library leaves null, or a diagnostic with a message that is ours to destroy.
    let message = unsafe {
        let message = diagnostic.as_ref().map(|it| CStr::from_ptr(it.error).to_string_lossy());
        let line = message.and_then(|text| Some(text.lines().next()?.chars().take(500).collect()));
        diagnostics::diagnostic_destroy(diagnostic);
        line
    };
    match result {
        SpirvResult::Success => Ok(()),
        other => Err(message.unwrap_or_else(|| other.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A compute shader whose `main` calls a second function, as opcodes with their operands.
    fn instructions() -> Vec<(u32, Vec<u32>)> {
        vec![
            (17, vec![1]),
            (14, vec![0, 1]),
            (15, vec![5, 3, u32::from_le_bytes(*b"main"), 0]),
            (16, vec![3, 17, 1, 1, 1]),
            (19, vec![1]),
            (33, vec![2, 1]),
            (54, vec![1, 3, 0, 2]),
            (248, vec![4]),
            (57, vec![1, 5, 6]),
            (253, vec![]),
            (56, vec![]),
            (54, vec![1, 6, 0, 2]),
            (248, vec![7]),
            (253, vec![]),
            (56, vec![]),
        ]
    }

    fn assemble(instructions: &[(u32, Vec<u32>)]) -> Vec<u8> {
        let mut words = vec![0x0723_0203, 0x0001_0000, 0, 8, 0];
        for (opcode, operands) in instructions {
            words.push((operands.len() as u32 + 1) << 16 | opcode);
            words.extend(operands);
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    #[test]
    fn a_module_that_is_cut_off_anywhere_does_not_parse() {
        let code = assemble(&instructions());
        assert_eq!(judge(&code), Verdict::Clean);
        for length in 0..code.len() {
            assert!(matches!(judge(&code[..length]), Verdict::Unparsable(_)), "{length} bytes");
        }
    }

    #[test]
    fn a_broken_rule_is_only_a_warning() {
        let mut without_local_size = instructions();
        without_local_size.remove(3);
        let verdict = judge(&assemble(&without_local_size));
        assert!(
            matches!(&verdict, Verdict::Warning(text) if text.contains("LocalSize")),
            "{verdict:?}"
        );
    }

    #[test]
    fn an_unknown_opcode_is_damage_unless_a_new_capability_explains_it() {
        let mut module = instructions();
        module.insert(8, (60_000, vec![]));
        assert!(matches!(judge(&assemble(&module)), Verdict::Unparsable(_)));
        module.insert(1, (17, vec![60_000]));
        assert!(matches!(judge(&assemble(&module)), Verdict::Warning(_)));
    }
}
