//! Ed25519 keys, and their one-line text forms.

use std::{fmt, io, str::FromStr};

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

const PUBLIC_PREFIX: &str = "vkwarm-public-";
const SECRET_PREFIX: &str = "vkwarm-secret-";

/// A text is not the kind of key that was asked for. The text is never repeated.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum KeyError {
    /// It is no public key.
    #[error("expected a public key: {PUBLIC_PREFIX} and 64 hex digits")]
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
    pub(crate) fn has_signed(&self, message: &[u8], signature: &[u8; 64]) -> bool {
        VerifyingKey::from_bytes(&self.0)
            .is_ok_and(|key| key.verify_strict(message, &Signature::from_bytes(signature)).is_ok())
    }
}

fn bytes_after(prefix: &str, text: &str) -> Option<[u8; 32]> {
    let digits = text.trim_start_matches('\u{feff}').trim().strip_prefix(prefix)?;
    hex::FromHex::from_hex(digits).ok()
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
        bytes_after(PUBLIC_PREFIX, text).map(Self).ok_or(error)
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
