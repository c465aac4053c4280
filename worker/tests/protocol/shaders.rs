//! Shaders that are missing, damaged or merely wrong.

use vkwarm_cache_format::{Problem, Record, Verdict};
use vkwarm_protocol::worker::{Finding, Task};
use vkwarm_recipe::Hash;
use vkwarm_tests::Driver;

use crate::harness::{Rig, shader};

#[test]
fn a_pipeline_compiles_once_its_shader_reaches_the_cache() {
    let rig = Rig::new(Driver::Radv25);
    let (worker, _) = rig.ready(Task::Compile);
    let hash = Hash::of(&shader());
    let item = rig.add_recipe(hash, 1);
    assert_eq!(worker.work_on(item).finding, Finding::MissingShaders(vec![hash]));
    rig.add(1);
    assert_eq!(worker.work_on(item).finding, Finding::Good);
    assert_eq!(rig.merged().verdict(hash).unwrap(), Some(Verdict::Clean));
}

#[test]
fn a_cut_off_shader_or_an_unknown_item_is_invalid_and_costs_nothing_else() {
    let rig = Rig::new(Driver::Radv25);
    let cut_off = rig.add_with_code(shader()[..shader().len() - 8].into(), 1);
    let findings = rig.run(Task::Compile, &[cut_off, Hash::default(), rig.add(1)]);
    let [
        Finding::Problem(Problem::Invalid, why),
        Finding::Problem(Problem::Invalid, _),
        Finding::Good,
    ] = &findings[..]
    else {
        panic!("{findings:?}")
    };
    assert!(why.contains("does not parse"), "{why}");
}

#[test]
fn a_stored_finding_is_reused_and_is_a_warning_unless_strict() {
    let mut rig = Rig::new(Driver::Radv25);
    let item = rig.add(1);
    let verdict = Verdict::Warning("found by an earlier run".into());
    rig.put([Record::Verdict { shader: Hash::of(&shader()), verdict }]);
    let done = rig.ready(Task::Compile).0.work_on(item);
    assert_eq!(done.finding, Finding::Good);
    assert!(done.warning.unwrap().ends_with("found by an earlier run"));
    rig.start.strict = true;
    assert!(matches!(rig.run(Task::Compile, &[item])[0], Finding::Problem(Problem::Invalid, _)));
}

#[test]
fn a_capability_that_the_device_lacks_is_named() {
    const OP_CAPABILITY: u32 = 2 << 16 | 17;
    const FMA: u32 = 6030;
    let mut code = shader();
    code.splice(20..20, [OP_CAPABILITY, FMA].into_iter().flat_map(u32::to_le_bytes));
    let rig = Rig::new(Driver::Radv25);
    let item = rig.add_with_code(code, 1);
    let findings = rig.run(Task::Compile, &[item]);
    let [Finding::Problem(Problem::Unsupported, why)] = &findings[..] else {
        panic!("{findings:?}")
    };
    assert!(why.contains("shaderFmaFloat32"), "{why}");
}
