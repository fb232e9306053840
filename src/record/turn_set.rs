//! A set of a session's turns, written as people write pages: `4-6,9`.

use serde::{Deserialize, Serialize};

/// Turn 0 stands for what came before the first prompt, which includes the sessions that this one took over from.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TurnSet {
    /// The first and last turn of each stretch, in order. No two touch.
    stretches: Vec<(usize, usize)>,
}

impl TurnSet {
    /// All from the start up to and with `last`.
    pub fn through(last: usize) -> Self {
        Self {
            stretches: vec![(0, last)],
        }
    }

    pub fn is_empty(&self) -> bool {
        self.stretches.is_empty()
    }

    pub fn contains(&self, turn: usize) -> bool {
        let mut stretches = self.stretches.iter();
        stretches.any(|&(first, last)| (first..=last).contains(&turn))
    }

    /// Whether it holds all from the start up to and with `turn`.
    pub fn has_all_through(&self, turn: usize) -> bool {
        matches!(self.stretches.first(), Some(&(0, last)) if last >= turn)
    }

    pub fn last(&self) -> Option<usize> {
        Some(self.stretches.last()?.1)
    }

    /// As a person would name them, who knows of no turn 0.
    pub fn for_people(&self) -> String {
        let counted = self.stretches.iter().filter(|(_, last)| *last > 0);
        let stretches = counted.map(|&(first, last)| (first.max(1), last)).collect();
        Self { stretches }.to_string()
    }

    pub fn add(&mut self, more: &TurnSet) {
        let mut all = [std::mem::take(&mut self.stretches), more.stretches.clone()].concat();
        all.sort_unstable();
        for (first, last) in all {
            match self.stretches.last_mut() {
                Some((_, end)) if first <= end.saturating_add(1) => *end = last.max(*end),
                _ => self.stretches.push((first, last)),
            }
        }
    }
}

impl From<std::ops::Range<usize>> for TurnSet {
    fn from(turns: std::ops::Range<usize>) -> Self {
        Self {
            stretches: Vec::from_iter(turns.clone().next().zip(turns.last())),
        }
    }
}

impl std::str::FromStr for TurnSet {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut set = Self::default();
        for part in text.split(',').filter(|part| !part.trim().is_empty()) {
            let (first, last) = part.split_once(['-', '–']).unwrap_or((part, part));
            match (first.trim().parse(), last.trim().parse()) {
                (Ok(first), Ok(last)) if first <= last => set.add(&Self {
                    stretches: vec![(first, last)],
                }),
                _ => return Err(format!("`{part}` is no turn or range; write them as 4-6,9")),
            }
        }
        Ok(set)
    }
}

impl std::fmt::Display for TurnSet {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut parts = Vec::new();
        for &(first, last) in &self.stretches {
            parts.push(if first == last {
                first.to_string()
            } else {
                format!("{first}-{last}")
            });
        }
        formatter.write_str(&parts.join(","))
    }
}

impl TryFrom<String> for TurnSet {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<TurnSet> for String {
    fn from(set: TurnSet) -> Self {
        set.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::TurnSet;

    #[test]
    fn stretches_are_sorted_and_joined() {
        let set: TurnSet = "9, 4-6,5–7 ,1,".parse().unwrap();
        assert_eq!(set.to_string(), "1,4-7,9");
        let held: Vec<usize> = (0..11).filter(|turn| set.contains(*turn)).collect();
        assert_eq!(held, [1, 4, 5, 6, 7, 9]);
        assert!(!set.has_all_through(1));
    }

    #[test]
    fn what_is_no_range_is_refused() {
        for text in ["6-4", "a", "4-", "-1", "1 2"] {
            assert!(text.parse::<TurnSet>().is_err(), "{text}");
        }
    }
}
