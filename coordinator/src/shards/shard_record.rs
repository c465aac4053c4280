//! Which shards of which work a cache holds. It keeps one note of that for each stamp.

use std::{cmp::Reverse, collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::{Record, Result, Snapshot, Writer};
use vkwarm_recipe::Hash;
use vkwarm_store::notes;

use super::shard::{MAX_COUNT, Shard};

/// One way of sharing out one piece of work. Only shards of the same split make a whole.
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
    /// Whether each has finished, by index.
    shards: BTreeMap<u32, bool>,
}

fn key(stamp: Hash) -> String {
    format!("shards/{stamp}")
}

impl ShardRecord {
    /// What a cache holds for `stamp`, if that was built in shards.
    pub fn read(snapshot: &Snapshot, stamp: Hash) -> Result<Option<Self>> {
        let roll = notes::read::<Self>(snapshot, &key(stamp))?;
        Ok(roll.filter(|roll| roll.split.count <= MAX_COUNT))
    }

    /// The record that stores it.
    pub fn record(&self, stamp: Hash) -> Record {
        notes::record(key(stamp), self)
    }

    /// All that `rolls` hold of the split of which they hold most. In a tie, the first one's.
    pub fn prevailing<'a>(rolls: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let mut united = BTreeMap::new();
        for (order, roll) in rolls.into_iter().enumerate() {
            united.entry(roll.split).or_insert_with(|| (order, roll.clone())).1.add(roll);
        }
        let most = |(order, roll): &(usize, Self)| (roll.shards.len(), Reverse(*order));
        united.into_values().max_by_key(most).map(|(_, roll)| roll)
    }

    /// Adds the shards of `other`, if they are of the same split.
    pub fn add(&mut self, other: &Self) {
        for (&index, &finished) in other.shards.iter().filter(|_| other.split == self.split) {
            *self.shards.entry(index).or_default() |= finished;
        }
    }

    /// The shards that it does not have.
    pub fn missing(&self) -> Vec<u32> {
        (0..self.split.count).filter(|index| !self.shards.contains_key(index)).collect()
    }

    /// The shards whose runs ended early, or left pipelines pending.
    pub fn unfinished(&self) -> Vec<u32> {
        self.shards.iter().filter(|it| !it.1).map(|it| *it.0).collect()
    }
}

/// The record which says that shard `index` of `split` has begun, unless the cache says so.
pub fn begin(snapshot: &Snapshot, stamp: Hash, split: Split, index: u32) -> Result<Option<Record>> {
    let known = ShardRecord::read(snapshot, stamp)?;
    let mut roll = ShardRecord { split, shards: [(index, false)].into() };
    known.iter().for_each(|known| roll.add(known));
    Ok((known.as_ref() != Some(&roll)).then(|| roll.record(stamp)))
}

/// Writes down that a run got through `shard`. One through all the work leaves no shard missing.
pub fn finish(cache: &Path, stamp: Hash, shard: Option<Shard>) -> Result<()> {
    let is_news =
        |roll: ShardRecord| shard.is_none_or(|it| roll.shards.get(&it.index) == Some(&false));
    if !ShardRecord::read(&Snapshot::open(cache)?, stamp)?.is_some_and(is_news) {
        return Ok(());
    }
    let mut writer = Writer::open(cache)?;
    match (shard, ShardRecord::read(&writer.snapshot()?, stamp)?) {
        (Some(shard), Some(mut roll)) if roll.split.count == shard.count => {
            roll.shards.insert(shard.index, true);
            writer.put(&roll.record(stamp))?
        }
        (Some(_), _) => false,
        (None, _) => writer.put(&Record::Note { key: key(stamp), value: None })?,
    };
    writer.commit()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roll(work: u8, index: u32, finished: bool) -> ShardRecord {
        ShardRecord {
            split: Split { work: Hash([work; 16]), count: 4 },
            shards: [(index, finished)].into(),
        }
    }

    #[test]
    fn the_split_with_most_shards_prevails_and_a_finished_shard_stays_so() {
        let rolls = [roll(9, 0, true), roll(1, 1, true), roll(1, 1, false), roll(1, 3, false)];
        let united = ShardRecord::prevailing(&rolls).unwrap();
        assert_eq!((united.missing(), united.unfinished()), (vec![0, 2], vec![3]));
        assert_eq!(ShardRecord::prevailing(&rolls[..3]).unwrap(), rolls[0]);
    }

    #[test]
    fn the_note_keeps_its_form() {
        let work = "01".repeat(16);
        let note = format!(r#"{{"split":{{"work":"{work}","count":4}},"shards":{{"2":true}}}}"#);
        assert_eq!(serde_json::from_str::<ShardRecord>(&note).unwrap(), roll(1, 2, true));
    }
}
