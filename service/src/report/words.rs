//! Enum variants and shares as text.

/// The word that JSON has for a variant of an enum.
pub fn word(variant: impl serde::Serialize) -> String {
    serde_json::to_value(variant).and_then(serde_json::from_value).unwrap_or_default()
}

/// A share as a percentage. It is rounded down, so that only the whole reads as 100%.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", (share * 1000.0 + 1e-9).floor() / 10.0)
}
