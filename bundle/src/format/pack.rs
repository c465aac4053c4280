//! The entries of a pack: each a head, followed by the bytes that the head counts.

use serde::{Deserialize, Serialize};
use vkwarm_cache_format::{
    Generation, Usage,
    limits::{MAX_BINARIES, MAX_BINARY_KEY, MAX_INFLATED},
};
use vkwarm_recipe::{Hash, Kind, Profile};

use super::prefix;
use crate::{Refusal, limits::MAX_HEAD};

/// The start of the BLAKE3 hash of a binary's key and data.
pub type BinaryId = [u8; 16];

// Packs store the number of the enum variant, so new variants go at the end.
#[derive(Debug, Serialize, Deserialize)]
pub enum Head {
    Profile(Box<Profile>),
    Generation(Generation),
    Object { kind: Kind, size: u32, usage: Option<Usage> },
    Result { variant: Hash, identity: Hash, pieces: Vec<Piece> },
}

/// One binary of a result. Pipelines share many, and a bundle holds each once.
#[derive(Debug, Serialize, Deserialize)]
pub enum Piece {
    /// Its key and its data follow the head.
    Here { key: u8, data: u32 },
    /// An earlier entry has it, in this pack or another. That entry may have been dropped since.
    Earlier(BinaryId),
}

/// A [`Piece`], with its bytes.
pub enum Found<'a> {
    Here { key: &'a [u8], data: &'a [u8] },
    Earlier(BinaryId),
}

pub fn binary_id(key: &[u8], data: &[u8]) -> BinaryId {
    prefix(
        blake3::Hasher::new()
            .update(&[key.len() as u8])
            .update(key)
            .update(data)
            .finalize()
            .as_bytes(),
    )
}

impl Head {
    /// How many bytes follow the head. `None` if that is past a limit, or the head is inconsistent.
    fn size(&self) -> Option<usize> {
        let size = match self {
            Self::Profile(_) | Self::Generation(_) => 0,
            Self::Object { kind, usage: Some(usage), .. }
                if usage.kind != *kind || !kind.is_pipeline() =>
            {
                return None;
            }
            Self::Object { size, .. } => u64::from(*size),
            Self::Result { pieces, .. } if pieces.len() > MAX_BINARIES => return None,
            Self::Result { pieces, .. } => pieces.iter().map(Piece::size).sum::<Option<u64>>()?,
        };
        usize::try_from(size).ok().filter(|&size| size <= MAX_INFLATED + MAX_HEAD)
    }
}

impl Piece {
    fn size(&self) -> Option<u64> {
        match *self {
            Self::Here { key, .. } if usize::from(key) > MAX_BINARY_KEY => None,
            Self::Here { key, data } => Some(u64::from(key) + u64::from(data)),
            Self::Earlier(_) => Some(0),
        }
    }
}

/// The entries of an inflated pack. An error ends them.
pub fn entries(mut bytes: &[u8]) -> impl Iterator<Item = Result<(Head, &[u8]), Refusal>> {
    std::iter::from_fn(move || {
        let all = Some(std::mem::take(&mut bytes)).filter(|all| !all.is_empty())?;
        let Some((head, own, rest)) = first_entry(all) else {
            return Some(Err(Refusal::Malformed));
        };
        bytes = rest;
        Some(Ok((head, own)))
    })
}

fn first_entry(bytes: &[u8]) -> Option<(Head, &[u8], &[u8])> {
    let window = &bytes[..bytes.len().min(MAX_HEAD)];
    let (head, after) = postcard::take_from_bytes::<Head>(window).ok()?;
    let (own, rest) = bytes[window.len() - after.len()..].split_at_checked(head.size()?)?;
    Some((head, own, rest))
}

/// The pieces of a result that [`entries`] gave with these `bytes`.
pub fn pieces<'a>(pieces: &'a [Piece], mut bytes: &'a [u8]) -> impl Iterator<Item = Found<'a>> {
    pieces.iter().map(move |piece| match *piece {
        Piece::Earlier(id) => Found::Earlier(id),
        Piece::Here { key, data } => {
            let (key, rest) = bytes.split_at(key.into());
            let (data, rest) = rest.split_at(data as usize);
            bytes = rest;
            Found::Here { key, data }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::encode;

    #[test]
    fn no_bytes_make_the_reader_panic() {
        let all = vec![Piece::Here { key: 2, data: 3 }, Piece::Earlier([7; 16])];
        let result = Head::Result { variant: Hash([1; 16]), identity: Hash([2; 16]), pieces: all };
        let object = Head::Object { kind: Kind::Shader, size: 4, usage: None };
        let pack = [encode(&result), vec![9; 5], encode(&object), vec![8; 4]].concat();
        assert_eq!(entries(&pack).map(|it| it.unwrap().1.len()).collect::<Vec<_>>(), [5, 4]);
        let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..5000 {
            let mut changed = pack.clone();
            changed[random.usize(..pack.len())] = random.u8(..);
            for entry in entries(&changed) {
                match entry {
                    Ok((Head::Result { pieces: all, .. }, bytes)) => {
                        assert_eq!(pieces(&all, bytes).count(), all.len())
                    }
                    other => refused += u32::from(other.is_err()),
                }
            }
        }
        assert!(refused > 0);
    }
}
