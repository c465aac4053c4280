//! Ed25519 keys, and their one-line text forms.
//!
//! A public key has two. The *plain* form is the one that is printed and stored, which every release
//! reads. The *checked* form is for people to pass on: it ends in a checksum, and has a prefix of its
//! own, so that one which has lost its end does not pass for a plain one.

use std::{fmt, io, str::FromStr};

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

const PUBLIC_PREFIX: &str = "vkwarm-public-";
const CHECKED_PREFIX: &str = "vkwarm-key-";
const SECRET_PREFIX: &str = "vkwarm-secret-";

/// A text is not the kind of key that was asked for. The text is never repeated.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum KeyError {
    /// It is no public key, or a mistyped one.
    #[error(
        "expected a public key, and this one is mistyped, cut short or none at all; copy it again from its publisher. It is {CHECKED_PREFIX} and 72 hex digits, or {PUBLIC_PREFIX} and 64"
    )]
    NotPublic,
    /// The text is a secret key, where a public one was asked for.
    #[error("that is a secret key; give its public key, which `vkwarm key show` prints")]
    Secret,
    /// It is no secret key.
    #[error("expected a secret key, as `vkwarm key generate` writes it")]
    NotSecret,
}

/// The key that checks a publisher's signatures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PublicKey(pub(crate) [u8; 32]);

/// The key that signs. It has no `Debug` and no `Display`, so that it is never printed by mistake.
pub struct SecretKey(SigningKey);

impl SecretKey {
    /// A new key, from the system's randomness.
    pub fn generate() -> io::Result<Self> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self(SigningKey::from_bytes(&bytes)))
    }

    /// The half that may be given away.
    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key().to_bytes())
    }

    /// The key as text, for storing it. The text is the secret itself.
    pub fn reveal(&self) -> String {
        format!("{SECRET_PREFIX}{}", hex::encode(self.0.to_bytes()))
    }

    pub(crate) fn sign(&self, message: &[u8]) -> [u8; 64] {
        self.0.sign(message).to_bytes()
    }
}

impl PublicKey {
    /// The key as text that ends in a checksum, so that parsing it catches a typing mistake.
    pub fn checked_text(&self) -> String {
        format!("{CHECKED_PREFIX}{}{}", hex::encode(self.0), hex::encode(self.checksum()))
    }

    /// Whether some secret key has this public key. Only one in 16 values of 32 bytes is a point in
    /// the curve's main subgroup, so this catches most typing mistakes in the plain form.
    pub fn is_possible(&self) -> bool {
        VerifyingKey::from_bytes(&self.0)
            .is_ok_and(|key| !key.is_weak() && key.to_edwards().is_torsion_free())
    }

    fn checksum(&self) -> [u8; 4] {
        let [a, b, c, d, ..] = *blake3::hash(&self.0).as_bytes();
        [a, b, c, d]
    }

    fn from_checked_text(text: &str) -> Option<Self> {
        let bytes: [u8; 36] = bytes_after(CHECKED_PREFIX, text)?;
        let (key, checksum) = bytes.split_first_chunk()?;
        Some(Self(*key)).filter(|key| key.checksum() == checksum)
    }

    pub(crate) fn has_signed(&self, message: &[u8], signature: &[u8; 64]) -> bool {
        VerifyingKey::from_bytes(&self.0)
            .is_ok_and(|key| key.verify_strict(message, &Signature::from_bytes(signature)).is_ok())
    }
}

fn bytes_after<const N: usize>(prefix: &str, text: &str) -> Option<[u8; N]> {
    let digits = text.trim_start_matches('\u{feff}').trim().strip_prefix(prefix)?;
    let mut bytes = [0; N];
    hex::decode_to_slice(digits, &mut bytes).ok().map(|()| bytes)
}

impl FromStr for SecretKey {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        let bytes = bytes_after(SECRET_PREFIX, text).ok_or(KeyError::NotSecret)?;
        Ok(Self(SigningKey::from_bytes(&bytes)))
    }
}

impl FromStr for PublicKey {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        let error =
            if text.contains(SECRET_PREFIX) { KeyError::Secret } else { KeyError::NotPublic };
        Self::from_checked_text(text).or(bytes_after(PUBLIC_PREFIX, text).map(Self)).ok_or(error)
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PUBLIC_PREFIX}{}", hex::encode(self.0))
    }
}

impl Serialize for PublicKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_string())
    }
}

impl<'de> Deserialize<'de> for PublicKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The public key of the first test vector in RFC 8032.
    const PLAIN: &str =
        "vkwarm-public-d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a";

    /// Every text that differs from `text` in one of its last `digits` hex digits.
    fn mistyped(text: &str, digits: usize) -> impl Iterator<Item = String> {
        let at = move |place: usize| {
            (0..16).map(move |it| format!("{}{it:x}{}", &text[..place], &text[place + 1..]))
        };
        (text.len() - digits..text.len()).flat_map(at).filter(move |it| it != text)
    }

    #[test]
    fn the_checked_form_catches_each_wrong_digit_and_each_cut() {
        let key: PublicKey = PLAIN.parse().unwrap();
        let checked = key.checked_text();
        assert_eq!((checked.parse(), key.to_string()), (Ok(key), PLAIN.into()));
        let cut = (0..checked.len()).map(|end| checked[..end].to_owned());
        for text in mistyped(&checked, 72).chain(cut) {
            assert_eq!(text.parse::<PublicKey>(), Err(KeyError::NotPublic), "{text}");
        }
    }

    #[test]
    fn most_mistyped_plain_keys_are_impossible() {
        let is_possible = |text: &str| text.parse::<PublicKey>().unwrap().is_possible();
        assert!(is_possible(PLAIN) && SecretKey::generate().unwrap().public().is_possible());
        assert!(mistyped(PLAIN, 8).filter(|text| is_possible(text)).count() < 8 * 15 / 8);
    }

    #[test]
    fn neither_half_passes_for_the_other() {
        let key = SecretKey::generate().unwrap();
        let (public, secret) = (key.public().to_string(), key.reveal());
        assert_eq!(public.parse(), Ok(key.public()));
        assert_eq!(format!("{secret}\r\n").parse().map(|it: SecretKey| it.reveal()), Ok(secret));
        assert_eq!(key.reveal().parse::<PublicKey>(), Err(KeyError::Secret));
        assert_eq!(public.parse::<SecretKey>().err(), Some(KeyError::NotSecret));
        assert_eq!(public[..public.len() - 2].parse::<PublicKey>(), Err(KeyError::NotPublic));
    }
}
