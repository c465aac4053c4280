//! Finding the pipelines that are new since an earlier commit.

use std::collections::BTreeSet;

use vkwarm_cache_format::{Policy, Record};
use vkwarm_recipe::Hash;

use crate::support::*;

fn new_pipeline(number: u64) -> (Hash, Vec<Record>) {
    let objects = pipeline(shader(number), 0);
    let identity = objects.iter().find(|it| it.kind.is_pipeline()).unwrap().hash();
    (identity, recorded(&objects))
}

/// What is found after `change` and two new pipelines, in a cache that had one.
fn additions_after(change: impl FnOnce(&Cache), limit: usize) -> Option<BTreeSet<Hash>> {
    let cache = Cache::with(&[new_pipeline(0).1, gpu(1)].concat());
    let earlier = cache.snapshot().position();
    change(&cache);
    (1..3).for_each(|number| cache.put(&new_pipeline(number).1));
    cache.snapshot().only_additions_since(earlier, limit).unwrap()
}

#[test]
fn new_pipelines_are_found_unless_anything_else_bears_on_the_work() {
    let new = BTreeSet::from([1, 2].map(|number| new_pipeline(number).0));
    assert_eq!(additions_after(|cache| cache.put(&[note("a", Some("b"))]), 2), Some(new));
    assert_eq!(additions_after(|_| (), 1), None);
    assert_eq!(additions_after(|it| _ = it.writer().compact(&Policy::default()).unwrap(), 2), None);
    for change in [
        Record::Usage { identity: new_pipeline(0).0, usage: usage(99) },
        Record::Profile(profile("more", 0)),
        outcome(1, 0, crashed()),
    ] {
        assert_eq!(additions_after(|cache| cache.put(&[change]), 9), None);
    }
}
