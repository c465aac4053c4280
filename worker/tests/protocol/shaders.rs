//! Shaders that are missing, damaged or merely wrong.

use vkwarm_cache_format::{Problem, Record, Verdict};
use vkwarm_protocol::worker::{Finding, Task};
use vkwarm_recipe::Hash;
use vkwarm_tests::Driver;

use crate::harness::{Fixture, shader};

#[test]
fn a_pipeline_compiles_once_its_shader_reaches_the_cache() {
    let fixture = Fixture::new(Driver::Radv25);
    let (worker, _) = fixture.ready(Task::Compile);
    let hash = Hash::of(&shader());
    let item = fixture.add_recipe(hash, 1);
    assert_eq!(worker.work_on(item).finding, Finding::MissingShaders(vec![hash]));
    fixture.add(1);
    assert_eq!(worker.work_on(item).finding, Finding::Good);
    assert_eq!(fixture.merged().verdict(hash).unwrap(), Some(Verdict::Clean));
}

#[test]
fn a_cut_off_shader_or_an_unknown_item_is_invalid_and_costs_nothing_else() {
    let fixture = Fixture::new(Driver::Radv25);
    let cut_off = fixture.add_with_code(shader()[..shader().len() - 8].into(), 1);
    let findings = fixture.run(Task::Compile, &[cut_off, Hash::default(), fixture.add(1)]);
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
    let mut fixture = Fixture::new(Driver::Radv25);
    let item = fixture.add(1);
    let verdict = Verdict::Warning("found by an earlier run".into());
    fixture.put([Record::Verdict { shader: Hash::of(&shader()), verdict }]);
    let done = fixture.ready(Task::Compile).0.work_on(item);
    assert_eq!(done.finding, Finding::Good);
    assert!(done.warning.unwrap().ends_with("found by an earlier run"));
    fixture.start.strict = true;
    assert!(matches!(
        fixture.run(Task::Compile, &[item])[0],
        Finding::Problem(Problem::Invalid, _)
    ));
}

#[test]
fn a_capability_that_the_device_lacks_is_named() {
    const OP_CAPABILITY: u32 = 2 << 16 | 17;
    const FMA: u32 = 6030;
    let mut code = shader();
    code.splice(20..20, [OP_CAPABILITY, FMA].into_iter().flat_map(u32::to_le_bytes));
    let fixture = Fixture::new(Driver::Radv25);
    let item = fixture.add_with_code(code, 1);
    let findings = fixture.run(Task::Compile, &[item]);
    let [Finding::Problem(Problem::Unsupported, why)] = &findings[..] else {
        panic!("{findings:?}")
    };
    assert!(why.contains("shaderFmaFloat32"), "{why}");
}
