//! Compiles the shader objects of a cache with each feature and extension of the GPU toggled.
//!
//! It prints, as JSON, how many it `tried`, those that `changed` some code, and those among them that
//! went `unnoticed`: they left the variant and the key as they were, so the layer would serve other
//! code than the driver compiles. It loads the driver with no sandbox, so the cache must be trusted.
#![allow(unsafe_code)]

use std::{collections::BTreeMap, env};

use ash::vk;
use serde_json::json;
use vkwarm_cache_format::{Compiled, Snapshot};
use vkwarm_driver::device::Offer;
use vkwarm_recipe::{Hash, Kind, Profile};
use vkwarm_worker::{Device, Environment, Objects};

/// How many names are turned on together. A group that changes anything is then halved.
const GROUP_SIZE: usize = 16;

fn main() {
    let cache = env::args_os().nth(1).expect("usage: toggle_features CACHE");
    let snapshot = Snapshot::open(cache).expect("a cache");
    let profile = snapshot.profiles().expect("profiles").pop_first().expect("a profile").1.profile;
    // The instance keeps the driver loaded from one device to the next.
    let (_entry, offer) = offer();
    let (variant, plain) = compile(&snapshot, &profile).expect("a device");
    assert!(!plain.is_empty(), "no shader object of the cache has a binary on this driver");
    let again = compile(&snapshot, &profile).expect("a device");
    assert!(again.1 == plain, "this driver's binaries differ from one compile to the next");

    let is_on =
        |name: &&String| profile.features.contains(*name) || profile.extensions.contains(*name);
    let (on, off): (Vec<_>, Vec<_>) =
        offer.features.iter().chain(&offer.extensions).partition(is_on);
    let mut groups = Vec::from_iter(on.chunks(GROUP_SIZE).chain(off.chunks(GROUP_SIZE)));
    let (mut tried, mut changed, mut unnoticed) = (0, Vec::new(), Vec::new());
    while let Some(group) = groups.pop() {
        let compiled = compile(&snapshot, &toggled(&profile, group, &offer));
        let pairs = compiled
            .iter()
            .flat_map(|it| &it.1)
            .filter_map(|(identity, its)| Some((plain.get(identity)?, its)));
        let (same, differing): (Vec<_>, Vec<_>) =
            pairs.partition(|(one, other)| one.code() == other.code());
        if same.len() < plain.len() && group.len() > 1 {
            groups.extend(group.chunks(group.len().div_ceil(2)));
        } else if let Some((its_variant, _)) = &compiled {
            let has_same_key =
                differing.iter().any(|(one, other)| one.pipeline_key() == other.pipeline_key());
            changed.extend(differing.first().map(|_| group[0]));
            unnoticed.extend((*its_variant == variant && has_same_key).then_some(group[0]));
            tried += group.len();
            eprintln!("{tried} tried, {changed:?} changed code, {unnoticed:?} unnoticed");
        }
    }
    let recipes = plain.len();
    println!(
        "{}",
        json!({ "recipes": recipes, "tried": tried, "changed": changed, "unnoticed": unnoticed })
    );
}

fn toggled(profile: &Profile, names: &[&String], offer: &Offer) -> Profile {
    let mut toggled = profile.clone();
    for &name in names {
        let set = if offer.features.contains(name) {
            &mut toggled.features
        } else {
            &mut toggled.extensions
        };
        if !set.remove(name) {
            set.insert(name.clone());
        }
    }
    toggled
}

/// The variant of a device for `profile`, and the result of each recipe that has binaries on it.
fn compile(snapshot: &Snapshot, profile: &Profile) -> Option<(Hash, BTreeMap<Hash, Compiled>)> {
    // SAFETY: this program has one thread.
    let device = unsafe { Device::create(&Environment::read(), profile, None, None) }.ok()?;
    let objects = Objects::new(&device, snapshot);
    let usages = snapshot.usages().map(|usage| usage.expect("a usage"));
    let results = usages.filter(|(_, usage)| usage.kind == Kind::ShaderObjects).filter_map(
        |(identity, _)| {
            let compiled = objects.prepare(identity).and_then(|it| it.store()).ok()?;
            (!compiled.binaries.is_empty()).then_some((identity, compiled))
        },
    );
    Some((device.variant.id(), results.collect()))
}

/// What the first GPU offers, from an instance that is never destroyed.
fn offer() -> (ash::Entry, Offer) {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    let info = vk::InstanceCreateInfo::default().application_info(&application);
    // SAFETY: the create-info is valid, and the GPU is the instance's.
    unsafe {
        let entry = ash::Entry::load().expect("the Vulkan loader");
        let instance = entry.create_instance(&info, None).expect("an instance");
        let gpu = instance.enumerate_physical_devices().expect("a GPU")[0];
        let offer = Offer::query(&instance, gpu, vk::API_VERSION_1_3, &[]);
        (entry, offer.expect("the GPU's extensions"))
    }
}
