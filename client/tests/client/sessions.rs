//! What a session compiles and serves.

use std::{env, fs, time::Duration};

use ash::{khr, vk};
use vkwarm_client::{Error, Pace, State, Title};
use vkwarm_test_program::{
    Setup,
    shaders::{self, LIGHT, Module, Number},
};
use vkwarm_tests::{Driver, Machine, Run};

use crate::engine::{Engine, again, compile_all, hits_and_misses, in_role, inside, role, status};

#[test]
fn paused_work_waits_and_cancelled_work_is_taken_up_again() {
    inside(Driver::Radv25, || {
        let engine = Engine::new(Setup::default());
        let session = engine.open("game");
        assert_eq!(session.wait(None).unwrap().state, State::Idle);
        engine.hand_over(&session, LIGHT, 0..6);
        session.pause().unwrap();
        session.compile(Pace::Background, None).unwrap();
        let held = session.wait(Some(Duration::from_millis(500))).unwrap();
        assert_eq!((held.state, held.done), (State::Paused, 0));

        session.cancel().unwrap();
        assert_eq!(session.wait(None).unwrap().state, State::Cancelled);
        engine.create(0..1);
        assert_eq!(hits_and_misses(&session), (0, 1));

        session.compile(Pace::Background, None).unwrap();
        engine.hand_over(&session, LIGHT, 6..300);
        session.compile(Pace::Loading, None).unwrap();
        session.resume().unwrap();
        let end = session.wait(None).unwrap();
        assert_eq!((end.state, end.done, end.total, end.problems), (State::Done, 300, 300, 0));
        engine.create(0..300);
        assert_eq!(hits_and_misses(&session), (300, 1));
    });
}

#[test]
fn graphics_and_ray_tracing_pipelines_hit_after_a_hand_over() {
    inside(Driver::Radv25, || {
        let engine = Engine::new(Setup::default());
        let (session, gpu, number) = (engine.open("game"), &engine.gpu, Number::new(1));
        let modules = [shaders::VERTEX, shaders::RAY_MISS].map(|it| Module::new(gpu, it));
        let [vertex, miss] = modules.each_ref().map(|module| [module.stage(&number)]);

        let bindings = [vk::VertexInputBindingDescription::default().stride(16)];
        let position =
            [vk::VertexInputAttributeDescription::default()
                .format(vk::Format::R32G32B32A32_SFLOAT)];
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&position);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .rasterizer_discard_enable(true)
            .line_width(1.0);
        let draw = [vk::GraphicsPipelineCreateInfo::default()
            .stages(&vertex)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .rasterization_state(&raster)
            .layout(gpu.layout)];

        let groups = [vk::RayTracingShaderGroupCreateInfoKHR::default()
            .closest_hit_shader(vk::SHADER_UNUSED_KHR)
            .any_hit_shader(vk::SHADER_UNUSED_KHR)
            .intersection_shader(vk::SHADER_UNUSED_KHR)];
        let interface = vk::RayTracingPipelineInterfaceCreateInfoKHR::default()
            .max_pipeline_ray_payload_size(16);
        let trace = [vk::RayTracingPipelineCreateInfoKHR::default()
            .flags(vk::PipelineCreateFlags::LIBRARY_KHR)
            .stages(&miss)
            .groups(&groups)
            .library_interface(&interface)
            .layout(gpu.layout)];

        assert_eq!(unsafe { session.hand_over(&draw) }.unwrap(), 1);
        assert_eq!(unsafe { session.hand_over(&trace) }.unwrap(), 1);
        assert_eq!(compile_all(&session).done, 2);
        gpu.destroy(gpu.graphics(&draw));
        let tracer = khr::ray_tracing_pipeline::Device::new(&gpu.instance, &gpu.device);
        let (operation, cache) = Default::default();
        let made = unsafe { tracer.create_ray_tracing_pipelines(operation, cache, &trace, None) };
        gpu.destroy(made.unwrap());
        assert_eq!(hits_and_misses(&session), (2, 0));
    });
}

#[test]
fn a_loading_screen_compiles_old_recordings_for_the_present_device() {
    if let Some(role) = role() {
        let is_update = role == "update";
        let app_version = is_update.into();
        let engine = Engine::new(Setup { robust: is_update, app_version, ..Setup::default() });
        let session = engine.try_open(&Title { tag: Some(role), ..Title::named("game") }).unwrap();
        // The updated engine has created no pipeline yet, so only its report can tell how its
        // device is created.
        assert_eq!(compile_all(&session).done, if is_update { 4 } else { 0 });
        engine.create(0..4);
        return assert_eq!(hits_and_misses(&session), if is_update { (4, 0) } else { (0, 4) });
    }
    let machine = Machine::new(Driver::Radv25);
    again(&machine, "release").exits(0);
    again(&machine, "update").exits(0);
    let status = status(&machine, "--app", "game");
    assert_eq!((&status["launches"], &status["hit_rate"]), (&2.into(), &0.5.into()));
    let report = machine.vkwarm("precompile --app game").json(0);
    assert_eq!((&report["from_store"], &report["compiled"]), (&4.into(), &0.into()));
}

#[test]
fn a_switch_changes_the_cache_or_else_nothing() {
    let machine = inside(Driver::Radv25, || {
        let engine = Engine::new(Setup::default());
        let mut session = engine.open("../a game");
        engine.hand_over(&session, LIGHT, 0..3);
        compile_all(&session);

        fs::write("save", "a player's saved game, which is long enough to be no cut-off header")
            .unwrap();
        let at = |path: &str| Title { cache: Some(path.into()), ..Title::default() };
        let refusal = session.switch(&at("save")).unwrap_err();
        assert!(matches!(&refusal, Error::Stopped(why) if why.contains("save")), "{refusal}");
        engine.create(0..3);
        assert_eq!(hits_and_misses(&session), (3, 0));

        session.switch(&at("-own/pipelines")).unwrap();
        engine.create(0..2);
        assert_eq!(hits_and_misses(&session), (0, 2));
        drop(session);
        engine.create(5..9);
    });
    let Some(machine) = machine else { return };
    assert_eq!(status(&machine, "--app", "../a game")["pipelines"], 3);
    assert_eq!(status(&machine, "--cache", "./-own/pipelines")["pipelines"], 2);
}

#[test]
fn under_run_the_device_goes_back_to_runs_cache_after_a_session() {
    if role().is_some() {
        let engine = Engine::new(Setup::default());
        let mut session = engine.try_open(&Title::default()).unwrap();
        assert!(session.cache().ends_with("emulator/cache.vkw"));
        session.switch(&Title::named("game")).unwrap();
        engine.hand_over(&session, LIGHT, 0..3);
        compile_all(&session);
        engine.create(0..3);
        assert_eq!(hits_and_misses(&session), (3, 0));
        drop(session);
        return engine.create(3..5);
    }
    let machine = Machine::new(Driver::Radv25);
    let mut run = machine.vkwarm("run --app emulator --");
    in_role(run.arg(env::current_exe().unwrap()), "engine").exits(0).says("0 hit, 2 missed");
    assert_eq!(status(&machine, "--app", "emulator")["pipelines"], 2);
    assert_eq!(status(&machine, "--app", "game")["pipelines"], 3);
}

#[test]
fn work_that_cannot_be_done_is_an_error_and_the_program_plays_on() {
    if role().is_some() {
        let engine = Engine::new(Setup::default());
        // The engine's device has already loaded its driver, so only the workers will find none.
        unsafe { env::set_var("VK_DRIVER_FILES", "missing.json") };
        let (session, number) = (engine.open("game"), Number::new(0));
        let module = Module::new(&engine.gpu, LIGHT);
        let refusal = unsafe { session.hand_over(&[engine.gpu.compute_info(&module, &number)]) };
        assert!(matches!(refusal, Err(Error::NotRecording)), "{refusal:?}");
        session.compile(Pace::Loading, None).unwrap();
        let failure = session.wait(None).unwrap_err();
        assert!(matches!(&failure, Error::Compile(why) if why.contains("driver")), "{failure}");
        engine.create(0..2);
        return assert_eq!(hits_and_misses(&session), (0, 2));
    }
    let machine = Machine::new(Driver::Radv25);
    let mut run = machine.vkwarm("run --no-record --");
    in_role(run.arg(env::current_exe().unwrap()), "engine").exits(0).says("1 passed");
}
