//! Real captures, and generated archives.

use std::{collections::BTreeSet, env, path::PathBuf};

use vkwarm_bench::{Options, generate};

use crate::support::Gathered;

/// Each capture, with how many names and how many identities its pipelines have.
const ARCHIVES: [(&str, usize, usize); 6] = [
    ("glmark2.foz", 48, 48),
    ("ncnn.foz", 171, 171),
    ("piglit.foz", 911, 911),
    ("pyrowave.foz", 13, 13),
    // Two differ only in the operator of a depth test that is off.
    ("sascha-willems", 153, 152),
    ("vkcube.foz", 1, 1),
];

fn corpus() -> PathBuf {
    env::var_os("VKWARM_CORPUS").expect("VKWARM_CORPUS must name a folder of real captures").into()
}

#[test]
#[ignore = "needs real captures in VKWARM_CORPUS"]
fn with_corpus_each_capture_has_an_identity_for_each_pipeline_and_survives_export() {
    let corpus = corpus();
    for (name, names, pipelines) in ARCHIVES {
        let all = Gathered::from_path(corpus.join(name));
        assert_eq!(all.broken, [], "{name}");
        assert_eq!(BTreeSet::from_iter(all.names()).len(), names, "{name}");
        assert_eq!(all.identities().len(), pipelines, "{name}");
        all.assert_round_trip();
    }
}

#[test]
#[ignore = "needs real captures in VKWARM_CORPUS"]
fn with_corpus_the_whole_corpus_resolves_as_one_union() {
    let corpus = corpus();
    let report = Gathered::from_path(corpus).report;
    assert_eq!((report.pipelines, report.broken), (1296, 0));
    assert!(report.archives.iter().all(|it| it.damaged == 0));
    let cut: Vec<_> = report.archives.iter().filter(|it| it.cut_off > 0).collect();
    assert!(matches!(cut[..], [it] if (it.reached, it.cut_off) == (7487, 787)), "{cut:?}");
}

#[test]
fn a_generated_archive_has_as_many_identities_as_were_asked_for() {
    let mut bytes = Vec::new();
    let summary =
        generate(&Options { shader_steps: 4, ..Options::game(1200) }, &mut bytes).unwrap();
    assert!(
        [summary.compute, summary.graphics, summary.libraries, summary.links]
            .iter()
            .all(|&n| n > 0)
    );
    let all = Gathered::from_bytes([bytes]);
    assert_eq!(all.identities().len(), 1200);
    assert!(all.pipelines.iter().map(|it| it.first_use).eq(0..1200));
    all.assert_round_trip();
}
