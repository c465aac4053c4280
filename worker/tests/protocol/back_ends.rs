//! Storing and loading on each back end.

use std::fs;

use vkwarm_cache_format::{Backend, Compiled, Problem, Record};
use vkwarm_protocol::worker::{Finding, Refusal, Task};
use vkwarm_recipe::Hash;
use vkwarm_tests::Driver;

use crate::harness::Fixture;

fn result(fixture: &Fixture, identity: Hash) -> Option<Compiled> {
    let mut compiled = Compiled::default();
    let found =
        fixture.merged().result(fixture.probe().variant.id(), identity, &mut compiled).unwrap();
    found.then_some(compiled)
}

#[test]
fn what_one_worker_stores_another_loads() {
    for (driver, asked, backend) in [
        (Driver::Radv25, None, Backend::Binary),
        (Driver::Radv25, Some(Backend::PipelineCache), Backend::PipelineCache),
        (Driver::Radv22, None, Backend::PipelineCache),
    ] {
        let mut fixture = Fixture::new(driver);
        fixture.start.backend = asked;
        assert_eq!(fixture.probe().stamp.backend, backend);
        let items = [fixture.add(3), fixture.add(5)];
        assert_eq!(fixture.run(Task::Compile, &items), [Finding::Good, Finding::Good]);
        assert_eq!(fixture.run(Task::Verify, &items), [Finding::Good, Finding::Good]);
        let [three, five] = items.map(|item| result(&fixture, item).unwrap());
        assert!(three.code().len() == 1 && three != five, "{driver:?} {backend:?}");
    }
}

#[test]
fn cache_data_that_the_driver_does_not_use_is_rejected() {
    let fixture = Fixture::new(Driver::Radv22);
    let (compiled_one, identity) = (fixture.add(3), fixture.add(5));
    fixture.run(Task::Compile, &[compiled_one]);
    let (variant, compiled) =
        (fixture.probe().variant.id(), result(&fixture, compiled_one).unwrap());
    fixture.put([Record::Result { variant, identity, compiled }]);
    let findings = fixture.run(Task::Verify, &[identity]);
    assert!(matches!(findings[..], [Finding::Problem(Problem::Failed, _)]), "{findings:?}");
}

#[test]
fn binaries_are_captured_when_the_internal_cache_lacks_them() {
    let mut fixture = Fixture::new(Driver::Radv25);
    fixture.machine.set("RADV_DEBUG", "nocache");
    let items: Vec<_> = (0..12).map(|constant| fixture.add(constant)).collect();
    for task in [Task::Compile, Task::Verify] {
        assert_eq!(fixture.run(task, &items), vec![Finding::Good; 12]);
    }
    assert_eq!(result(&fixture, items[0]).unwrap().code().len(), 1);
}

#[test]
fn a_stub_pipeline_cache_means_that_nothing_is_stored() {
    let mut fixture = Fixture::new(Driver::Lavapipe);
    assert_eq!(fixture.probe().stamp.backend, Backend::DriverCache);
    let item = fixture.add(1);
    assert_eq!(fixture.run(Task::Compile, &[item]), [Finding::Good]);
    assert_eq!(result(&fixture, item), None);
    for backend in [Backend::Binary, Backend::PipelineCache] {
        fixture.start.backend = Some(backend);
        assert!(matches!(fixture.refusal(), Refusal::NotOffered(_)), "{backend:?}");
    }
}

#[test]
fn the_drivers_disk_cache_is_warmed_from_inside_the_sandbox() {
    let mut fixture = Fixture::new(Driver::Radv25);
    let folder = fixture.machine.path("disk-cache");
    fs::create_dir(&folder).unwrap();
    fixture.machine.unset("MESA_SHADER_CACHE_DISABLE");
    fixture.machine.set("MESA_SHADER_CACHE_DIR", &folder);
    (fixture.start.backend, fixture.start.writable) =
        (Some(Backend::DriverCache), vec![folder.clone()]);
    let size = || -> u64 {
        let entries = walkdir::WalkDir::new(&folder).into_iter().flatten();
        entries.filter(|it| it.file_type().is_file()).map(|it| it.metadata().unwrap().len()).sum()
    };
    fixture.run(Task::Compile, &[fixture.add(1)]);
    let after_one = size();
    fixture.run(Task::Compile, &[fixture.add(2)]);
    assert!(size() > after_one);
}

#[test]
fn a_missing_driver_or_gpu_is_refused() {
    let mut fixture = Fixture::new(Driver::Lavapipe);
    fixture.start.device = Some("Voodoo".into());
    assert!(matches!(fixture.refusal(), Refusal::NotOffered(list) if list.contains("0: llvmpipe")));
    fixture.machine.set("VK_DRIVER_FILES", fixture.machine.path("absent.json"));
    assert!(matches!(fixture.refusal(), Refusal::NoDriver(_)));
}

#[test]
fn the_validation_layer_loads_in_the_sandbox_and_finds_nothing() {
    for driver in [Driver::Radv22, Driver::Lavapipe] {
        let mut fixture = Fixture::new(driver);
        fixture.machine.set("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
        fixture.start.profile.application.api_version = ash::vk::API_VERSION_1_3;
        let item = fixture.add(1);
        for task in [Task::Compile, Task::Verify] {
            let (worker, ready) = fixture.ready(task);
            let has_layer =
                ready.mapped.iter().any(|file| file.ends_with("libVkLayer_khronos_validation.so"));
            assert!(has_layer, "this test needs the Khronos validation layer");
            if task == Task::Compile || ready.stamp.backend != Backend::DriverCache {
                assert_eq!(worker.work_on(item).finding, Finding::Good);
            }
            let output = worker.finish();
            assert!(!output.contains("Validation"), "{output}");
            fixture.merged();
        }
    }
}
