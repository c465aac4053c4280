//! A number in memory that unrelated processes add to, with no system call and no file.

pub use crate::system::shared_counter::SharedCounter;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_counter_opens_only_with_its_token_and_sums_all_handles() {
        let counter = SharedCounter::create(7).unwrap();
        let id = counter.id();
        SharedCounter::open(id, 7).unwrap().add(3);
        assert!(SharedCounter::open(id, 8).is_none());
        assert_eq!(counter.count(), 3);
    }
}
