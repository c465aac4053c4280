//! A bundle and its update that were pushed under the first capture rules.

use std::{collections::BTreeSet, fs, path::Path};

use vkwarm_bundle::{Addition, Error, Offer, PullOptions, Remote};
use vkwarm_cache_format::{Outcome, Snapshot, Writer};

use crate::support::{PATIENCE, Until};

/// Pulls from one of the golden folders, and says whether there was anything new.
fn pull(site: &str, cache: &Path) -> bool {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/golden/capture-rules-1");
    let stamps = Snapshot::open(golden.join("cache.vkw")).unwrap().stamps().unwrap();
    let stamp = &stamps.values().next().unwrap().stamp;
    let trusted = [fs::read_to_string(golden.join("public.key")).unwrap().trim().parse().unwrap()];
    let (address, until) = (golden.join(site).to_str().unwrap().parse().unwrap(), Until(u64::MAX));
    #[allow(deprecated, reason = "programs that were written for the first release call it")]
    let remote = Remote::open(&address, "pushed", PATIENCE, &until).unwrap();
    let options = PullOptions { stamp, trusted: &trusted, allow_older: false, restore: true };
    let offer = Offer::find(&remote, options).unwrap();
    let (staged, mut writer) = (offer.stage(&remote, cache).unwrap(), Writer::open(cache).unwrap());
    let mut add = |addition| match addition {
        Addition::Record(record) => writer.put(&record),
        Addition::FormerName { former, current } => writer.put_former_name(former, current),
    };
    staged.additions(|it| add(it).map(drop).map_err(Error::from)).unwrap();
    writer.commit().unwrap();
    !staged.is_empty()
}

/// Checks that the cache has this many pipelines, each with a result and all that it refers to.
fn assert_whole(cache: &Path, pipelines: usize) {
    let cache = Snapshot::open(cache).unwrap();
    let identities: BTreeSet<_> = cache.usages().map(|it| it.unwrap().0).collect();
    assert_eq!(identities.len(), pipelines);
    let results = cache.outcomes().map(Result::unwrap).filter(|it| it.2 == Outcome::Compiled);
    assert_eq!(BTreeSet::from_iter(results.map(|it| it.1)), identities);
    for (_, hash) in cache.objects().map(Result::unwrap) {
        let references = cache.object(hash).unwrap().unwrap().references().unwrap();
        assert!(references.iter().all(|it| cache.has_object(it.hash).unwrap()));
    }
}

#[test]
fn its_results_and_its_update_find_the_renamed_recipes() {
    let folder = tempfile::tempdir().unwrap();
    let [updated, fresh] = ["updated", "fresh"].map(|name| folder.path().join(name));
    assert!(pull("site-1", &updated));
    assert_whole(&updated, 10);
    assert!(!pull("site-1", &updated), "the pipelines that became one look lost");
    for cache in [&updated, &fresh] {
        assert!(pull("site-2", cache));
        assert_whole(cache, 18);
        assert!(!pull("site-2", cache), "the pipelines that became one look lost");
    }
}
