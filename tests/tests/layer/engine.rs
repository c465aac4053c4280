//! The layer's private functions, called as an engine would call them.
#![allow(unsafe_code)]

use std::{
    env,
    ffi::{CStr, CString},
    fs, ptr,
};

use ash::vk::{self, Handle};
use vkwarm_cache_format::{Snapshot, Writer};
use vkwarm_protocol::launch::engine;
use vkwarm_recipe::Hash;
use vkwarm_test_program::{
    Gpu, Setup,
    shaders::{HEAVY, Module, Number},
};
use vkwarm_tests::{Driver, Game, Run};

/// Set in the copy of this test that runs under the layer.
const INSIDE: &str = "VKWARM_TEST_INSIDE";
/// Enough shader code to overflow both the queue and what the layer keeps in memory.
const MODULES: u32 = 400;

struct Engine<'a>(&'a Gpu);

impl Engine<'_> {
    fn function<F>(&self, name: &CStr) -> (F, *mut std::ffi::c_void) {
        let device = self.0.device.handle();
        // SAFETY: the device is live, and callers pair each name with its type.
        unsafe {
            let found = self.0.instance.get_device_proc_addr(device, name.as_ptr()).unwrap();
            (std::mem::transmute_copy(&found), device.as_raw() as usize as _)
        }
    }

    fn configure(&self, cache: &str, tag: &CStr) {
        let (configure, device) = self.function::<engine::Configure>(engine::CONFIGURE);
        let cache = CString::new(cache).unwrap();
        // SAFETY: the device is live, and the rest are strings.
        let result = unsafe { configure(device, cache.as_ptr(), c"launch".as_ptr(), tag.as_ptr()) };
        assert_eq!(result, 0);
    }

    fn hand_over(&self, info: &vk::ComputePipelineCreateInfo) -> Result<Hash, vk::Result> {
        let (hand_over, device) = self.function::<engine::HandOver>(engine::HAND_OVER_COMPUTE);
        let mut identity = [0; 16];
        // SAFETY: the create-info is valid, and there is room for its identity.
        let result = unsafe { hand_over(device, 1, ptr::from_ref(info).cast(), &mut identity) };
        vk::Result::from_raw(result).result_with_success(Hash(identity))
    }

    /// Flushes the layer and merges its part at once, which shows that the part is complete when
    /// the flush returns.
    fn flush(&self, cache: &str) -> Snapshot {
        let (flush, device) = self.function::<engine::Flush>(engine::FLUSH);
        // SAFETY: the device is live.
        assert_eq!(unsafe { flush(device) }, 0);
        Writer::open(cache).unwrap().merge_all().unwrap();
        Snapshot::open(cache).unwrap()
    }
}

fn play_two_titles() {
    let gpu = Gpu::new(&Setup::default());
    let engine = Engine(&gpu);
    let module = Module::new(&gpu, HEAVY);
    let [one, two] = [1, 2].map(Number::new);
    let [one, two] = [&one, &two].map(|number| gpu.compute_info(&module, number));
    assert_eq!(engine.hand_over(&one), Err(vk::Result::ERROR_INITIALIZATION_FAILED));

    engine.configure("first.vkw", c"first");
    let first = engine.hand_over(&one).unwrap();
    for mark in 1..=MODULES {
        let (words, number) = (HEAVY.marked(mark), Number::new(0));
        let mut code = vk::ShaderModuleCreateInfo::default().code(&words);
        let stage = number.stage(HEAVY.stage).push_next(&mut code);
        engine.hand_over(&one.stage(stage)).unwrap();
    }
    let cache = engine.flush("first.vkw");
    assert_eq!(cache.shaders().count(), MODULES as usize + 1);
    assert_eq!(cache.usage(first).unwrap().unwrap().uses, 0);

    engine.configure(Game::CACHE, c"second");
    let second = engine.hand_over(&two).unwrap();
    let cache = engine.flush(Game::CACHE);
    assert!(cache.usages().map(|it| it.unwrap().0).eq([second]));
    let tags = cache.generations().unwrap().into_values().map(|generation| generation.tag);
    assert!(tags.eq([Some("second".into())]));
    fs::write("played", "").unwrap();
}

#[test]
fn objects_from_before_any_cache_follow_into_each_title() {
    if env::var_os(INSIDE).is_some() {
        return play_two_titles();
    }
    let mut game = Game::new(Driver::Radv25);
    let cache = game.settings.cache.take();
    let name = std::thread::current().name().unwrap().to_owned();
    game.command(env::current_exe().unwrap()).args(["--exact", &name]).env(INSIDE, "1").exits(0);
    assert!(game.machine.path("played").exists());
    let reports = game.reports().devices.into_values();
    assert!(reports.map(|it| it.counts.handed_over).eq([0, u64::from(MODULES) + 1, 1]));

    assert_eq!(game.precompile(), 1);
    game.settings.cache = cache;
    assert_eq!(game.launch("--heavy compute 1 --first 2").counts.hits, 1);
}
