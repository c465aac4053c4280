//! `store`: imports archives into a cache, with no driver, and prints how many pipelines they have.

use std::path::PathBuf;

use clap::Args;
use vkwarm_cache_format::{Generation, KnownProfile, Record, Source, Usage, Writer};
use vkwarm_recipe::{
    Hash,
    foz::{self, Imported, Inputs},
};

#[derive(Args)]
pub struct Arguments {
    archive: PathBuf,
    /// Without one, what is imported is thrown away.
    cache: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<()> {
        let inputs = Inputs::find(&[self.archive])?;
        let mut writer = self.cache.map(Writer::open).transpose()?;
        let report = foz::import(&inputs, |item| match (&mut writer, record(item)) {
            (Some(writer), Some(record)) => writer.put(&record).map(drop),
            _ => Ok(()),
        })?;
        writer.as_mut().map(Writer::commit).transpose()?;
        println!("{}", report.pipelines);
        Ok(())
    }
}

fn record(item: Imported) -> Option<Record> {
    Some(match item {
        Imported::Object { object, .. } => Record::Object(object),
        Imported::Profile(profile) => Record::Profile(KnownProfile { profile, last_use: 0 }),
        Imported::Pipeline(pipeline) => Record::Usage {
            identity: pipeline.identity,
            usage: Usage {
                kind: pipeline.kind,
                source: Source::Seed,
                profiles: pipeline.profiles,
                generations: [Generation::default().id()].into(),
                uses: 1,
                first_use: pipeline.first_use,
                last_use: pipeline.last_use,
                foz_names: [pipeline.foz_name].into(),
                name: None,
            },
        },
        Imported::Identifier { shader, algorithm, identifier } => {
            Record::Identifier { algorithm: Hash(algorithm), identifier, shader }
        }
        Imported::Broken { .. } => return None,
    })
}
