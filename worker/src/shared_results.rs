//! Compiling only once for pipelines that the driver gives equal results.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use vkwarm_cache_format::Compiled;
use vkwarm_recipe::Hash;

use crate::objects::RecentMap;

/// About how many bytes of results are kept.
const MEMORY_LIMIT: usize = 16 << 20;
/// The bytes that are counted for a result in addition to its data.
const ENTRY_WEIGHT: usize = 512;

/// Threads that want the same result wait on this for the first of them. `None` if that one failed.
type Slot = Arc<OnceLock<Option<Compiled>>>;

/// A worker's recent results, by [result key](crate::Prepared::result_key).
pub struct SharedResults(Mutex<RecentMap<Slot>>);

impl SharedResults {
    pub fn new() -> Self {
        Self(Mutex::new(RecentMap::new(MEMORY_LIMIT)))
    }

    /// The result with this `key`, which `compile` makes unless another call has. A failure is not
    /// shared, so that each pipeline gets its own.
    pub fn get_or_compile<E>(
        &self,
        key: Option<Hash>,
        compile: impl Fn() -> Result<Compiled, E>,
    ) -> Result<Compiled, E> {
        let Some(key) = key else { return compile() };
        let (slot, mut own) = (self.recent().get_or(key, Slot::default), None);
        let shared = slot.get_or_init(|| own.insert(compile()).as_ref().ok().cloned());
        let Some(own) = own else { return shared.clone().map_or_else(compile, Ok) };
        let size = shared.as_ref().map_or(0, Compiled::data_size);
        let _evicted = self.recent().put(key, Arc::clone(&slot), ENTRY_WEIGHT + size);
        own
    }

    fn recent(&self) -> MutexGuard<'_, RecentMap<Slot>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use vkwarm_cache_format::Binary;

    use super::*;

    #[test]
    fn only_a_success_with_the_same_key_is_shared() {
        let shared = SharedResults::new();
        let result = |byte| Compiled { binaries: vec![Binary { key: vec![], data: vec![byte] }] };
        let get = |key: Option<u8>, made: Result<u8, u8>| {
            let got = shared.get_or_compile(key.map(|key| Hash([key; 16])), || made.map(result));
            got.map(|it| it.binaries[0].data[0])
        };
        assert_eq!(
            [get(Some(1), Ok(10)), get(Some(1), Ok(11)), get(Some(2), Ok(12))],
            [Ok(10), Ok(10), Ok(12)]
        );
        assert_eq!([get(None, Ok(13)), get(None, Ok(14))], [Ok(13), Ok(14)]);
        assert_eq!([get(Some(3), Err(15)), get(Some(3), Ok(16))], [Err(15), Ok(16)]);
    }
}
