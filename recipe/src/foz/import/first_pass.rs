//! The first pass: every header of every archive, and the payloads that describe other entries.

use std::{fs::File, io};

use bumpalo::Bump;

use super::{
    history::History,
    index::{Entry, Index},
};
use crate::foz::{
    Archive, ArchiveReport, InputError, Role, application,
    container::{Inflater, Name, Scanner, Tag},
    envelope::Envelope,
    inputs,
    json::Json,
    role::MAX_SIDECAR_PAYLOAD,
};

const READ_SIZE: usize = 64 << 10;

pub struct FirstPass {
    pub index: Index,
    pub history: History,
    /// Entries of identifier sidecars, with their algorithms.
    pub identifiers: Vec<(Entry, [u8; 16])>,
    pub reports: Vec<ArchiveReport>,
}

impl FirstPass {
    /// Scans the archives. Returns `None` once `should_continue` has returned `false`, after which
    /// it must not return `true`.
    pub fn of(
        archives: &[Archive],
        should_continue: &dyn Fn() -> bool,
    ) -> Result<Option<Self>, InputError> {
        let mut found = Found::default();
        let mut reports = Vec::new();
        for (number, archive) in (0..).zip(archives) {
            let report = found.scan(number, archive, should_continue);
            if !should_continue() {
                return Ok(None);
            }
            reports.push(report.map_err(|cause| inputs::error(&archive.path, cause.into()))?);
            found.history.end_archive();
        }
        let Found { entries, mut history, identifiers } = found;
        history.sort();
        history.guess_profiles(archives);
        Ok(Some(Self { index: Index::new(entries), history, identifiers, reports }))
    }
}

#[derive(Default)]
struct Found {
    entries: Vec<Entry>,
    history: History,
    identifiers: Vec<(Entry, [u8; 16])>,
}

impl Found {
    fn scan(
        &mut self,
        number: u32,
        archive: &Archive,
        should_continue: &dyn Fn() -> bool,
    ) -> io::Result<ArchiveReport> {
        let mut scanner = Scanner::new(File::open(&archive.path)?, archive.length, READ_SIZE);
        let (mut inflater, mut arena, mut damaged) = (Inflater::default(), Bump::new(), 0);
        while should_continue()
            && let Some((offset, header)) = scanner.next_entry()?
        {
            let Some(name) = header.name() else { continue };
            let entry = Entry::new(number, offset, name, &header, offset >= archive.imported_until);
            if self.keep_for_later(archive.role, entry) {
                continue;
            }
            let payload = match Inflater::check_sizes(header.stored, header.size) {
                Ok(()) => inflater
                    .check_and_inflate(&header, scanner.stored(offset, header.stored as usize)?),
                Err(refusal) => Err(refusal),
            };
            arena.reset();
            let noted = payload.ok().and_then(|it| self.note(archive.role, &entry, it, &arena));
            damaged += u64::from(noted.is_none());
        }
        let reached = scanner.reached();
        Ok(ArchiveReport {
            path: archive.path.clone(),
            reached,
            cut_off: archive.length.saturating_sub(reached),
            damaged: damaged + scanner.gaps(),
            first_broken: None,
        })
    }

    /// Notes an entry whose payload the second pass will read. Returns `false` if the payload must
    /// be read now instead.
    fn keep_for_later(&mut self, role: Role, entry: Entry) -> bool {
        match (role, entry.tag) {
            (Role::Recipes, Tag::Application | Tag::Link) => return false,
            (Role::Recipes, _) => self.entries.push(entry),
            (Role::LastUse, tag) => return tag.pipeline_kind().is_none(),
            (Role::Identifiers { algorithm }, tag) => {
                if tag == Tag::Shader && (1..=MAX_SIDECAR_PAYLOAD).contains(&entry.size) {
                    self.identifiers.push((entry, algorithm));
                }
            }
        }
        true
    }

    /// Adds an application, a link or a time of last use to the history. `None` if the payload is
    /// malformed.
    fn note(&mut self, role: Role, entry: &Entry, payload: &[u8], arena: &Bump) -> Option<()> {
        if role == Role::LastUse {
            self.history.add_last_use(entry, u64::from_le_bytes(payload.try_into().ok()?));
            return Some(());
        }
        let json = Envelope::open(payload, arena).ok()?.json;
        if entry.tag == Tag::Application {
            self.history.add_application(entry, application::read(json)?);
            return Some(());
        }
        let link = json.get("link")?;
        let tag = Tag::from_number(link.get("tag")?.integer()?);
        let [application, hash] =
            ["application", "hash"].map(|it| link.get(it).and_then(Json::handle));
        if let Some(tag) = tag.filter(|tag| tag.pipeline_kind().is_some()) {
            self.history.add_link(entry, application?, Name { tag, hash: hash? });
        }
        Some(())
    }
}
