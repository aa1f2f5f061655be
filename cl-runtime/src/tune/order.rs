//! Which candidate to try next. A fast one that comes early lets slow ones be dropped after one launch.

use super::space::SearchSpace;
use cl_embed_core::digest::Digest;
use cl_embed_core::sorted::{SortedMap, sort_by};
use std::time::Duration;

/// How many are tried at random before any is chosen for its neighbours' sake, and how often one is after that.
const RANDOM_FIRST: usize = 8;
const RANDOM_EVERY: usize = 5;

/// Each candidate that has been tried, with its time if it was right.
pub(super) type Times = SortedMap<usize, Option<Duration>>;

/// The time and the number of each that was right, fastest first.
pub(super) fn ranked(times: &Times) -> Vec<(Duration, usize)> {
    let mut ranked: Vec<_> = times.iter().filter_map(|(number, time)| Some(((*time)?, *number))).collect();
    sort_by(&mut ranked, Ord::cmp);
    ranked
}

pub(super) struct Schedule<'a> {
    space: &'a SearchSpace,
    /// By number.
    is_left: Vec<bool>,
    shuffled: Vec<usize>,
    last: Option<usize>,
    programs: usize,
}

impl<'a> Schedule<'a> {
    pub fn new(space: &'a SearchSpace, mut left: Vec<usize>) -> Self {
        let mut is_left = vec![false; space.radices().product()];
        for position in 0..left.len() {
            is_left[left[position]] = true;
            let other = Digest::of(&left[position]).short() as usize % (position + 1);
            left.swap(position, other);
        }
        Self { space, is_left, shuffled: left, last: None, programs: 0 }
    }

    pub fn next(&mut self, times: &Times) -> Option<usize> {
        let locals = self.space.local_sizes.len().max(1);
        // The other local sizes need no new build.
        let sibling = self.last.and_then(|last| {
            (last / locals * locals..(last / locals + 1) * locals).find(|&number| self.is_left[number])
        });
        self.programs += usize::from(sibling.is_none());
        let is_guided = self.programs > RANDOM_FIRST && !self.programs.is_multiple_of(RANDOM_EVERY);
        let chosen = sibling.or_else(|| is_guided.then(|| self.most_promising(times))?);
        self.last = chosen.or_else(|| std::iter::from_fn(|| self.shuffled.pop()).find(|&number| self.is_left[number]));
        self.last.inspect(|&number| self.is_left[number] = false)
    }

    /// Of the untried neighbours of the fastest that has any, the one whose values have done best.
    fn most_promising(&self, times: &Times) -> Option<usize> {
        let (ranked, mut best_ranks) = (ranked(times), SortedMap::new());
        for (rank, (_, number)) in ranked.iter().enumerate() {
            self.space.digits(*number).enumerate().for_each(|choice| _ = best_ranks.get_or_insert(choice, rank));
        }
        let doubt = |number: &usize| {
            self.space
                .digits(*number)
                .enumerate()
                .map(|choice| best_ranks.get(&choice).copied().unwrap_or(0))
                .sum::<usize>()
        };
        ranked.iter().find_map(|&(_, number)| {
            self.neighbours(number).filter(|&neighbour| self.is_left[neighbour]).min_by_key(doubt)
        })
    }

    /// The candidates that differ in one choice.
    fn neighbours(&self, number: usize) -> impl Iterator<Item = usize> {
        let strides =
            self.space.radices().scan(1, |stride, radix| Some((std::mem::replace(stride, *stride * radix), radix)));
        strides.flat_map(move |(stride, radix)| {
            (0..radix).map(move |digit| number - number / stride % radix * stride + digit * stride)
        })
    }
}

#[test]
fn every_candidate_comes_once_and_the_best_comes_early() {
    let values: Vec<_> = (0..6).map(|value| value.to_string()).collect();
    let space = SearchSpace {
        parameters: ["A", "B", "C", "D"].map(|name| (name.into(), values.clone())).into(),
        local_sizes: Vec::new(),
    };
    let cost = |number| {
        space.digits(number).skip(1).zip([4, 1, 3, 2]).map(|(digit, best)| digit.abs_diff(best) as u64).sum::<u64>()
    };
    let (mut order, mut times, mut found_at) = (Schedule::new(&space, space.allowed(&[]).unwrap()), Times::new(), 0);
    while let Some(number) = order.next(&times) {
        assert_eq!(times.insert(number, Some(Duration::from_millis(1 + cost(number)))), None);
        found_at = if cost(number) == 0 { times.len() } else { found_at };
    }
    assert!(times.len() == 1296 && found_at < 100, "{found_at}");
}
