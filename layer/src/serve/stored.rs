//! Finding a stored result for the program's call, and withdrawing one that does not load.

use std::cell::Cell;

use vkwarm_cache_format::{Compiled, Outcome};
use vkwarm_driver::{DriverError, Fit};
use vkwarm_recipe::{Hash, tree::Node};

use crate::{capture::Capturer, load_ahead::Decoded, report::CreationStatus};

/// A thread reuses its buffers from one result to the next, unless they have grown beyond this.
const MAX_KEPT_BYTES: usize = 128 << 10;

thread_local! {
    static BUFFERS: Cell<Compiled> = const { Cell::new(Compiled { binaries: Vec::new() }) };
}

/// What was created and the status to count it under, or the status alone if nothing was.
pub type Served<T> = Result<(T, CreationStatus), CreationStatus>;

/// Has `create` use the result of `identity`: the one that was `decoded` ahead, or else the cache's.
/// It also gets the recipe, if that has been decoded. The result stands for this many `creations`.
pub fn load<T>(
    capturer: &Capturer,
    identity: Hash,
    creations: u64,
    decoded: Option<Decoded>,
    create: impl Fn(&Compiled, Option<Node>) -> Served<T>,
) -> Served<T> {
    let create = |compiled: &Compiled, recipe| match compiled.binaries.is_empty() {
        true => Err(CreationStatus::Passed("the driver keeps nothing of it".into())),
        false => create(compiled, recipe),
    };
    // If a result that was decoded earlier fails, the cache may have a better one by now.
    if let Some(decoded) = decoded.filter(|it| is_current(capturer, it))
        && let Ok(created) = create(&decoded.compiled, decoded.recipe)
    {
        match created.1 {
            CreationStatus::Served => {
                capturer.device.queue.count(|counts| counts.loaded_ahead += creations)
            }
            CreationStatus::Rejected => capturer.device.queue.withdraw(identity),
            _ => {}
        }
        return Ok(created);
    }
    let mut compiled = BUFFERS.try_with(Cell::take).unwrap_or_default();
    let created = read(capturer, identity, &mut compiled).and_then(|()| create(&compiled, None));
    if compiled.binaries.iter().map(|binary| binary.data.capacity()).sum::<usize>()
        <= MAX_KEPT_BYTES
    {
        let _ = BUFFERS.try_with(|kept| kept.set(compiled));
    }
    if matches!(created, Ok((_, CreationStatus::Rejected)) | Err(CreationStatus::Rejected))
        && is_listed(capturer, identity)
    {
        capturer.device.queue.withdraw(identity);
    }
    created
}

/// Gives the status of a miss, unless the result is the code that the device would compile.
pub fn require_fit(fit: Result<Fit, DriverError>) -> Result<(), CreationStatus> {
    match fit {
        Ok(Fit::Same) => Ok(()),
        Ok(Fit::OtherKey(key)) => Err(CreationStatus::KeyChanged(key.as_bytes().into())),
        Ok(Fit::Unkeyed) | Err(_) => Err(CreationStatus::Rejected),
    }
}

fn read(
    capturer: &Capturer,
    identity: Hash,
    compiled: &mut Compiled,
) -> Result<(), CreationStatus> {
    capturer.session.find_or_refresh(|| {
        let cache = capturer.session.snapshot().ok_or(CreationStatus::Missed)?;
        let found = cache.result(capturer.device.variant_id, identity, compiled);
        found.map_err(|_| CreationStatus::Rejected)?.then_some(()).ok_or(CreationStatus::Missed)
    })
}

/// Whether no outcome has changed since a result was decoded, so that it is not withdrawn or replaced.
fn is_current(capturer: &Capturer, decoded: &Decoded) -> bool {
    capturer.session.snapshot().is_some_and(|cache| cache.revision().outcomes == decoded.revision)
}

/// Whether the cache's index lists a result. If the index itself is damaged, the result may be
/// sound, and must not be withdrawn.
fn is_listed(capturer: &Capturer, identity: Hash) -> bool {
    let outcome =
        capturer.session.snapshot().map(|it| it.outcome(capturer.device.variant_id, identity));
    matches!(outcome, Some(Ok(Some(Outcome::Compiled))))
}
