//! Validates SPIR-V with spirv-tools, by rules that hold for every driver, and disassembles it.
#![allow(unsafe_code)]

use std::{
    ffi::{CStr, c_void},
    ptr,
};

use spirv::{AddressingModel, Capability, ExecutionModel, MemoryModel, Op};
use spirv_tools_sys::{
    assembler::{self, DisassembleOptions},
    diagnostics::{self, Diagnostic},
    shared::{self, SpirvResult, TargetEnv, ToolContext},
    val::{self, ValidatorOptions},
};
use vkwarm_cache_format::Verdict;
use vkwarm_recipe::spirv::{Module, Version};

// spirv-tools has these functions, but its Rust bindings do not declare them.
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

/// The newest SPIR-V that the validator reads.
const NEWEST_VERSION: Version = Version(1, 6);

thread_local! {
    static VALIDATOR: Validator = Validator::new();
}

/// The words of a module. Bytes past the last whole word are left out.
pub fn words(code: &[u8]) -> Vec<u32> {
    code.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// The validator's verdict on the SPIR-V module `code`, which may be any bytes at all.
pub fn validate_spirv(code: &[u8]) -> Verdict {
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
            Err(reason)
                if !names_unknown_value(&reason)
                    && module.version <= NEWEST_VERSION
                    && module.extensions.iter().all(|name| validator.knows_extension(name)) =>
            {
                Verdict::Unparsable(reason)
            }
            _ => Verdict::Warning(finding),
        }
    })
}

/// Whether `code` passes the checks that can make [`validate_spirv`] call it unparsable. They take
/// a small part of the validator's time.
pub fn parses(code: &[u8]) -> bool {
    Module::parse(code)
        .is_ok_and(|module| !module.entry_points.is_empty() && module.has_every_callee())
        && VALIDATOR.with(|validator| validator.parse(&words(code)).is_ok())
}

/// The module `code` as `spirv-dis` prints it, or why it does not parse.
pub fn disassemble(code: &[u8]) -> Result<String, String> {
    let (words, mut text) = (words(code), ptr::null_mut());
    let options = DisassembleOptions::Indent as u32 | DisassembleOptions::FriendlyNames as u32;
    VALIDATOR.with(|Validator { context, .. }| {
        // SAFETY: the context is live, the words are a slice, and `out` comes from `last_message`.
        diagnose(|out| unsafe {
            assembler::disassemble(*context, words.as_ptr(), words.len(), options, &mut text, out)
        })
    })?;
    // SAFETY: after a success the library has left a text, which is ours to destroy.
    unsafe {
        let bytes = std::slice::from_raw_parts((*text).data.cast(), (*text).length);
        let copy = String::from_utf8_lossy(bytes).into_owned();
        assembler::text_destroy(text);
        Ok(copy)
    }
}

/// Whether the parser stopped at an instruction set or an enum value, such as a
/// capability or a source language, that it does not know and a driver well may.
///
/// A new opcode comes with one of those, an extension or a version, which a module declares first.
/// An unknown opcode with no such declaration is damage.
fn names_unknown_value(reason: &str) -> bool {
    let Some(what) = reason.strip_prefix("Invalid ") else { return false };
    what.contains(" operand: ") || what.starts_with("extended instruction import")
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
        diagnose(|out| self.call_validator(words, out))
    }

    /// Whether spirv-tools knows the extension called `name`. It has no query for that, but it
    /// warns of an unknown extension in a valid module.
    fn knows_extension(&self, name: &str) -> bool {
        let module = empty_shader_with_extension(name);
        let (_, message) = last_message(|out| self.call_validator(&module, out));
        !message.is_some_and(|it| it.starts_with("Found unrecognized extension"))
    }

    fn call_validator(&self, words: &[u32], out: *mut *mut Diagnostic) -> SpirvResult {
        let binary = shared::Binary { code: words.as_ptr(), size: words.len() };
        // SAFETY: the context and options are live, `binary` describes a slice, and `out` comes
        // from `last_message`.
        unsafe { val::validate_with_options(self.context, self.options, &binary, out) }
    }

    fn parse(&self, words: &[u32]) -> Result<(), String> {
        let (start, count, none) = (words.as_ptr(), words.len(), ptr::null_mut());
        // SAFETY: the context is live, the words are a slice, and the callbacks may be null.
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

/// A vertex shader that does nothing, and declares the extension called `name`.
fn empty_shader_with_extension(name: &str) -> Vec<u32> {
    let text = words(&[name.as_bytes(), &[0; 4]].concat());
    let (main, void, signature, label) = (1, 2, 3, 4);
    let instructions: [(Op, &[u32]); 10] = [
        (Op::Capability, &[Capability::Shader as u32]),
        (Op::Extension, &text),
        (Op::MemoryModel, &[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32]),
        (Op::EntryPoint, &[ExecutionModel::Vertex as u32, main, b'm'.into()]),
        (Op::TypeVoid, &[void]),
        (Op::TypeFunction, &[signature, void]),
        (Op::Function, &[void, main, 0, signature]),
        (Op::Label, &[label]),
        (Op::Return, &[]),
        (Op::FunctionEnd, &[]),
    ];
    let mut module = vec![spirv::MAGIC_NUMBER, 0x0001_0000, 0, label + 1, 0];
    for (op, operands) in instructions {
        module.push((operands.len() as u32 + 1) << 16 | op as u32);
        module.extend(operands);
    }
    module
}

/// Runs a call of spirv-tools. If it fails, returns the first line of its message.
fn diagnose(call: impl FnOnce(*mut *mut Diagnostic) -> SpirvResult) -> Result<(), String> {
    match last_message(call) {
        (SpirvResult::Success, _) => Ok(()),
        (other, message) => Err(message.unwrap_or_else(|| other.to_string())),
    }
}

/// Runs a call of the library, and gives the first line of its last error or warning.
fn last_message(
    call: impl FnOnce(*mut *mut Diagnostic) -> SpirvResult,
) -> (SpirvResult, Option<String>) {
    let mut diagnostic = ptr::null_mut();
    let result = call(&raw mut diagnostic);
    // SAFETY: the library leaves null, or a diagnostic with a message that is ours to destroy.
    let message = unsafe {
        let message = diagnostic.as_ref().map(|it| CStr::from_ptr(it.error).to_string_lossy());
        let line = message.and_then(|text| Some(text.lines().next()?.chars().take(500).collect()));
        diagnostics::diagnostic_destroy(diagnostic);
        line
    };
    (result, message)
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
        assert_eq!(validate_spirv(&code), Verdict::Clean);
        for length in 0..code.len() {
            assert!(!parses(&code[..length]), "{length} bytes");
            assert!(
                matches!(validate_spirv(&code[..length]), Verdict::Unparsable(_)),
                "{length} bytes"
            );
        }
    }

    #[test]
    fn a_broken_rule_is_only_a_warning() {
        let mut without_local_size = instructions();
        without_local_size.remove(3);
        assert!(parses(&assemble(&without_local_size)));
        let verdict = validate_spirv(&assemble(&without_local_size));
        assert!(
            matches!(&verdict, Verdict::Warning(text) if text.contains("LocalSize")),
            "{verdict:?}"
        );
    }

    #[test]
    fn an_unknown_opcode_is_damage_unless_a_new_capability_explains_it() {
        let mut module = instructions();
        module.insert(8, (60_000, vec![]));
        assert!(matches!(validate_spirv(&assemble(&module)), Verdict::Unparsable(_)));
        assert!(!parses(&assemble(&module)));
        module.insert(1, (17, vec![60_000]));
        assert!(matches!(validate_spirv(&assemble(&module)), Verdict::Warning(_)));
    }

    #[test]
    fn an_unknown_opcode_is_explained_by_a_new_extension_and_not_by_a_known_one() {
        let verdict = |extension: &str| {
            let mut module = instructions();
            module.insert(8, (60_000, vec![]));
            module.insert(1, (10, words(&[extension.as_bytes(), &[0; 4]].concat())));
            validate_spirv(&assemble(&module))
        };
        assert!(matches!(verdict("SPV_KHR_from_next_year"), Verdict::Warning(_)));
        for known in ["SPV_KHR_multiview", "SPV_EXT_mesh_shader", "SPV_KHR_16bit_storage"] {
            assert!(matches!(verdict(known), Verdict::Unparsable(_)), "{known}");
        }
    }

    #[test]
    fn a_new_enum_value_or_version_is_only_a_warning() {
        let source_language = (3, vec![60_000, 1]);
        let execution_mode = (16, vec![3, 60_000]);
        let decoration = (71, vec![3, 60_000]);
        let built_in = (71, vec![3, 11, 60_000]);
        for instruction in [source_language, execution_mode, decoration, built_in] {
            let mut module = instructions();
            module.insert(4, instruction.clone());
            assert!(
                matches!(validate_spirv(&assemble(&module)), Verdict::Warning(_)),
                "{instruction:?}"
            );
        }
        let mut new_mask_bit = instructions();
        new_mask_bit[6].1[2] = 1 << 30;
        assert!(matches!(validate_spirv(&assemble(&new_mask_bit)), Verdict::Warning(_)));
        let mut version_1_9 = assemble(&instructions());
        version_1_9[5] = 9;
        assert!(matches!(validate_spirv(&version_1_9), Verdict::Warning(_)));
    }
}
