//! What a player felt of a launch: its stutters, and the compiling that they were spared.

use std::collections::HashMap;

use vkwarm_protocol::launch::{
    Launch,
    timeline::{self, Source},
};
use vkwarm_store::{
    Cache, Context,
    history::Felt,
    ledger::Ledger,
    timelines::{self, StoredLaunch},
};

use crate::frames::{self, Analysis};

/// Works out what was felt of `launch`, which `ended` at that Unix time. Its timelines are stored for
/// `vkwarm report` if they have frames or misses, and if there is room.
pub fn measure_and_store(launch: &Launch, ended: u64, cache: &Cache, context: &Context) -> Felt {
    let mut room = timelines::MAX_BYTES;
    let fits =
        |bytes: &Vec<u8>| room.checked_sub(bytes.len() as u64).map(|left| room = left).is_some();
    let readable = launch.timelines.values().filter_map(|path| timeline::read(path).ok());
    let encoded = Vec::from_iter(readable.filter(fits));
    let devices = Analysis::of_each(&encoded);
    let (frames, saved_micros) = (frames::totals(&devices), saved_micros(&devices, context));

    let store = || {
        let number = timelines::next_number(&cache.path);
        let stored = StoredLaunch { number, ended, timelines: encoded };
        stored.write(&cache.path, frames.is_some_and(|it| it.count > 0)).ok().map(|()| number)
    };
    let is_worth_storing = frames.is_some() || launch.counts().misses > 0;
    Felt { frames, saved_micros, timeline: is_worth_storing.then(store).flatten() }
}

/// The time that workers took to compile the pipelines that were served, less the time of serving them.
/// A pipeline counts once, since a driver would have kept it in memory. One that this machine has not
/// compiled, as from a bundle, counts as nothing.
fn saved_micros(devices: &[Analysis], context: &Context) -> Option<u64> {
    let mut served = HashMap::new();
    for creation in devices.iter().flat_map(|device| &device.timeline.creations) {
        if let (Source::Served, Some(identity)) = (creation.source, creation.identity) {
            served.entry(identity).or_insert(creation.micros);
        }
    }
    let ledger = (!served.is_empty()).then(|| Ledger::open(context))?;
    let saving = |(identity, micros)| {
        Some((ledger.compile_time(identity)?.as_micros() as u64).saturating_sub(micros))
    };
    served.into_iter().filter_map(saving).reduce(u64::saturating_add)
}
