//! The note in which a cache records, for each stamp, which shards of which split it holds.

use std::{cmp::Reverse, collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::{Record, Result, Snapshot};
use vkwarm_recipe::Hash;
use vkwarm_store::{Context, lock, notes};

use super::shard::{MAX_SHARDS, Shard};

/// One division of one plan into shards. Only shards of the same split add up to the whole plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Split {
    /// A hash of the pipelines, their profiles, and the shard that each went to.
    pub work: Hash,
    /// How many shards there are.
    pub count: u32,
}

/// The shards of a split that have been begun.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardRecord {
    /// The split that the shards are of.
    pub split: Split,
    /// Whether each shard that has begun has finished, by index.
    shards: BTreeMap<u32, bool>,
}

fn key(stamp: Hash) -> String {
    format!("shards/{stamp}")
}

impl ShardRecord {
    /// The shard record of `stamp` in a cache. `None` unless the stamp was compiled in shards.
    pub fn read(snapshot: &Snapshot, stamp: Hash) -> Result<Option<Self>> {
        let record = notes::read::<Self>(snapshot, &key(stamp))?;
        Ok(record.filter(|record| record.split.count <= MAX_SHARDS))
    }

    /// The cache record that stores this as the note for `stamp`.
    pub fn record(&self, stamp: Hash) -> Record {
        notes::record(key(stamp), self)
    }

    /// The union of those `records` that belong to the split with the most shards among them. In a
    /// tie, the split that comes first wins.
    pub fn union_of_largest_split<'a>(records: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let mut united = BTreeMap::new();
        for (order, record) in records.into_iter().enumerate() {
            united.entry(record.split).or_insert_with(|| (order, record.clone())).1.add(record);
        }
        let most = |(order, record): &(usize, Self)| (record.shards.len(), Reverse(*order));
        united.into_values().max_by_key(most).map(|(_, record)| record)
    }

    /// Adds the shards of `other`, if they are of the same split.
    pub fn add(&mut self, other: &Self) {
        for (&index, &finished) in other.shards.iter().filter(|_| other.split == self.split) {
            *self.shards.entry(index).or_default() |= finished;
        }
    }

    /// The indices of the split's shards that have not begun.
    pub fn missing(&self) -> Vec<u32> {
        (0..self.split.count).filter(|index| !self.shards.contains_key(index)).collect()
    }

    /// The shards whose runs ended early, or left pipelines pending.
    pub fn unfinished(&self) -> Vec<u32> {
        self.shards.iter().filter(|it| !it.1).map(|it| *it.0).collect()
    }
}

/// The record which says that shard `index` of `split` has begun. `None` if the cache already says
/// so.
pub fn begin(snapshot: &Snapshot, stamp: Hash, split: Split, index: u32) -> Result<Option<Record>> {
    let known = ShardRecord::read(snapshot, stamp)?;
    let mut record = ShardRecord { split, shards: [(index, false)].into() };
    known.iter().for_each(|known| record.add(known));
    Ok((known.as_ref() != Some(&record)).then(|| record.record(stamp)))
}

/// Marks `shard` as finished in the cache. After a run with no shard, which did all the work,
/// removes the shard record.
pub fn finish(cache: &Path, stamp: Hash, shard: Option<Shard>, context: &Context) -> Result<()> {
    let needs_update =
        |record: ShardRecord| shard.is_none_or(|it| record.shards.get(&it.index) == Some(&false));
    if !ShardRecord::read(&Snapshot::open(cache)?, stamp)?.is_some_and(needs_update) {
        return Ok(());
    }
    // If the wait ends without the lock, the shard stays unfinished until its next run.
    let Some(mut writer) = lock::writer(cache, context)? else { return Ok(()) };
    match (shard, ShardRecord::read(&writer.snapshot()?, stamp)?) {
        (Some(shard), Some(mut record)) if record.split.count == shard.count => {
            record.shards.insert(shard.index, true);
            writer.put(&record.record(stamp))?
        }
        (Some(_), _) => false,
        (None, _) => writer.put(&Record::Note { key: key(stamp), value: None })?,
    };
    writer.commit()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(work: u8, index: u32, finished: bool) -> ShardRecord {
        ShardRecord {
            split: Split { work: Hash([work; 16]), count: 4 },
            shards: [(index, finished)].into(),
        }
    }

    #[test]
    fn the_split_with_most_shards_prevails_and_a_finished_shard_stays_so() {
        let records =
            [record(9, 0, true), record(1, 1, true), record(1, 1, false), record(1, 3, false)];
        let united = ShardRecord::union_of_largest_split(&records).unwrap();
        assert_eq!((united.missing(), united.unfinished()), (vec![0, 2], vec![3]));
        assert_eq!(ShardRecord::union_of_largest_split(&records[..3]).unwrap(), records[0]);
    }

    #[test]
    fn the_note_keeps_its_form() {
        let work = "01".repeat(16);
        let note = format!(r#"{{"split":{{"work":"{work}","count":4}},"shards":{{"2":true}}}}"#);
        assert_eq!(serde_json::from_str::<ShardRecord>(&note).unwrap(), record(1, 2, true));
    }
}
