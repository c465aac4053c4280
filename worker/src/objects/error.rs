//! Why an object could not be made.

use std::collections::BTreeSet;

use vkwarm_cache_format::{self as cache, Problem};
use vkwarm_driver::{DriverError, support::Refusal};
use vkwarm_recipe::Hash;

/// Why an object could not be created. The same error applies to every object that refers to it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ObjectError {
    /// The object cannot be made on this device.
    #[error("{1}")]
    Problem(Problem, String),
    /// The code of these shaders is not in the cache yet.
    #[error("the code of {} shaders is missing", .0.len())]
    MissingShaders(BTreeSet<Hash>),
    /// The result depends on a dictionary of this process's driver, so no other process could load
    /// it.
    #[error("{}", DriverError::Dictionary)]
    Dictionary,
    /// The cache cannot be read, or the part file cannot be written.
    #[error("{0}")]
    Storage(String),
}

impl ObjectError {
    pub(crate) fn invalid(reason: impl ToString) -> Self {
        Self::Problem(Problem::Invalid, reason.to_string())
    }

    /// Whether trying again would surely end the same way.
    pub(super) fn is_permanent(&self) -> bool {
        matches!(self, Self::Problem(Problem::Unsupported | Problem::Invalid, _))
    }
}

impl From<DriverError> for ObjectError {
    fn from(error: DriverError) -> Self {
        match error {
            DriverError::Dictionary => Self::Dictionary,
            DriverError::NoFunction(_) => Self::Problem(Problem::Unsupported, error.to_string()),
            _ => Self::Problem(Problem::Failed, error.to_string()),
        }
    }
}

impl From<Refusal> for ObjectError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Unsupported(_) => Self::Problem(Problem::Unsupported, refusal.to_string()),
            Refusal::Invalid(_) => Self::invalid(refusal),
        }
    }
}

impl From<cache::Error> for ObjectError {
    fn from(error: cache::Error) -> Self {
        if error.is_damage() {
            Self::invalid("one of its records in the cache is damaged")
        } else if error.is_refusal() {
            Self::Problem(Problem::Failed, error.to_string())
        } else {
            Self::Storage(error.to_string())
        }
    }
}
