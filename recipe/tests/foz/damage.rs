//! Damage costs only what depends on it.

use std::convert::Infallible;

use serde_json::json;
use vkwarm_bench::{Options, generate};
use vkwarm_recipe::{
    Kind,
    foz::{self, Inputs, Pipeline, Tag, limits},
};

use crate::support::*;

/// Pipeline 1 uses shader 6, which is the entry at `second_shader()`; pipeline 2 does not.
fn two_pipelines() -> Vec<u8> {
    Archive::with_parts().shader(6, 6).compute(1, 6).compute(2, SHADER).bytes()
}

fn second_shader() -> usize {
    Archive::with_parts().bytes().len()
}

fn patched(offset: usize, patch: &[u8]) -> Vec<u8> {
    let mut bytes = two_pipelines();
    bytes[second_shader() + offset..][..patch.len()].copy_from_slice(patch);
    bytes
}

#[track_caller]
fn assert_only_the_first_is_lost(bytes: Vec<u8>, cause: &str) {
    let all = Gathered::from_bytes([bytes]);
    assert_eq!(all.names(), [2]);
    let [(pipeline, reason)] = &all.broken[..] else { panic!("{:?}", all.broken) };
    assert_eq!(pipeline.identity, Pipeline::stand_in(Kind::Compute, 1));
    assert!(reason.contains(cause), "{reason}");
    let archive = &all.report.archives[0];
    assert!(archive.damaged > 0 && archive.cut_off == 0 && archive.first_broken.is_some());
}

#[test]
fn damage_to_any_part_of_an_entry_costs_only_its_users() {
    let lost = assert_only_the_first_is_lost;
    lost(patched(60, b"?"), "shader 0000000000000006 is damaged: its checksum is wrong");
    lost(patched(3, b"\xff"), "shader 0000000000000006 is in no input");
    lost(patched(40, &u32::MAX.to_le_bytes()), "passes the end of the file");
    lost(patched(40, &200_u32.to_le_bytes()), "checksum");
    lost(patched(40, &7_u32.to_le_bytes()), "checksum");
    lost(patched(44, &[9]), "unknown compression 9");
    lost(patched(44, &[2]), "stated size");
    lost(patched(52, &u32::MAX.to_le_bytes()), "the limit is 67108864");
}

#[test]
fn a_payload_that_is_not_a_pipeline_is_refused_with_its_cause() {
    let wrap =
        |pipeline| json!({"version": 6, "computePipelines": {handle(1): pipeline}}).to_string();
    let with = |key: &str, value| {
        let mut pipeline =
            json!({"flags": 0, "layout": handle(LAYOUT), "stage": stage(32, SHADER)});
        pipeline[key] = value;
        wrap(pipeline)
    };
    for (payload, cause) in [
        (r#"{"version":6,"computePipelines":{"0000000000000001":{"#.to_owned(), "does not parse"),
        (json!({"version": 7}).to_string(), "version 5 or 6"),
        (json!({"version": 6, "computePipelines": {handle(9): {}}}).to_string(), "named for"),
        ("[".repeat(100_000), "nests over 32 deep"),
        (" ".repeat(limits::JSON_SIZE + 1), "the limit is 16777216"),
        (with("flags", json!(true)), "VkComputePipelineCreateInfo has no valid `flags`"),
        (
            with("stage", json!({"flags": 0})),
            "VkPipelineShaderStageCreateInfo has no valid `stage`",
        ),
        (with("pNext", json!([{"sType": 1999999999}])), "unknown sType 1999999999"),
    ] {
        let archive = Archive::with_parts().entry(Tag::Compute, 1, payload).compute(2, SHADER);
        assert_only_the_first_is_lost(archive.bytes(), cause);
    }
}

#[test]
fn an_intact_copy_stands_in_for_a_damaged_one() {
    let whole = Gathered::from_bytes([two_pipelines()]).identities();
    let all = Gathered::from_bytes([patched(60, b"?"), Archive::new().shader(6, 6).bytes()]);
    assert_eq!((all.identities(), all.report.broken), (whole.clone(), 0));
    let damaged = Archive::new().application(10, "a").entry(Tag::Compute, 1, "{").bytes();
    let all = Gathered::from_bytes([damaged, two_pipelines()]);
    assert_eq!((all.names(), all.identities(), all.report.broken), (vec![1, 1, 2], whole, 0));
}

#[test]
fn a_tail_cut_anywhere_keeps_every_whole_entry() {
    let kept = Archive::with_parts().compute(1, SHADER).bytes().len();
    let bytes = Archive::with_parts().compute(1, SHADER).compute(2, SHADER).bytes();
    for length in (kept..bytes.len()).step_by(5) {
        let all = Gathered::from_bytes([bytes[..length].to_vec()]);
        let archive = &all.report.archives[0];
        assert_eq!((all.names(), all.report.broken, archive.damaged), (vec![1], 0, 0));
        assert_eq!((archive.reached, archive.cut_off), (kept as u64, (length - kept) as u64));
    }
}

#[test]
fn a_cycle_costs_its_members_and_their_users() {
    let cycles = Archive::with_parts().library(1, &[2]).library(2, &[1]).library(3, &[3]);
    let all = Gathered::from_bytes([cycles.library(4, &[5, 1]).library(5, &[]).bytes()]);
    assert_eq!((all.names(), all.report.broken), (vec![5], 4));
    assert!(all.broken.iter().all(|it| it.1.contains("depends on itself")), "{:?}", all.broken);
}

#[test]
fn a_long_chain_of_libraries_is_cut_at_the_limit() {
    let chain = (2..2000).rev().fold(Archive::with_parts(), |all, it| all.library(it, &[it - 1]));
    let all = Gathered::from_bytes([chain.library(1, &[]).bytes()]);
    assert!(all.names().into_iter().eq((1..=limits::REFERENCE_DEPTH.into()).rev()));
    assert!(all.broken.iter().all(|it| it.1.contains("nests over")));
}

#[test]
fn no_mutation_of_an_archive_panics_or_loses_much() {
    let options = Options {
        compressed: false,
        library_percent: 40,
        family_size: 2,
        shader_steps: 1,
        ..Options::game(16)
    };
    let mut original = Vec::new();
    generate(&options, &mut original).unwrap();
    // Without checksums, the changes reach the parsers.
    let mut offset = 16;
    while let Some(header) = original.get_mut(offset..offset + 56) {
        header[48..52].fill(0);
        offset += 56 + u32::from_le_bytes(header[40..44].try_into().unwrap()) as usize;
    }
    let (folder, mut rng, mut survivors) = (Folder::new(), fastrand::Rng::with_seed(2), 0);
    for _ in 0..200 {
        let mut bytes = original.clone();
        for _ in 0..4 {
            let at = rng.usize(16..bytes.len());
            bytes[at] = if bytes[at].is_ascii_digit() { rng.u8(b'0'..=b'9') } else { rng.u8(..) };
        }
        let Ok(inputs) = Inputs::find(&[folder.put("mutant.foz", bytes)]) else { continue };
        survivors += foz::import(&inputs, |_| Ok::<_, Infallible>(())).unwrap().pipelines;
    }
    assert!((200 * 8..200 * 16).contains(&survivors), "{survivors}");
}
