//! Which defines and local size each device takes: a text file that a tuner, or a person, writes.
//!
//! A line is `selector: NAME=value ... local=16x16`. A selector is `*`, or conditions joined by `&`, each
//! `fact = text` or `fact ~ text`, which mean *is* and *contains*.

use super::{Fact, Identity, Rule, Test};
use crate::settings::{Options, SettingError, Settings};
use crate::sorted::SortedMap;
use std::fmt;

/// The facts that a selector can name, from the most telling on.
const FACTS: [(&str, Fact); 7] = [
    ("device", Fact::Device),
    ("nvidia", Fact::ComputeCapability),
    ("amd", Fact::AmdProcessor),
    ("intel", Fact::IntelIp),
    ("cpu", Fact::CpuLevel),
    ("driver", Fact::Driver),
    ("platform", Fact::Platform),
];
const LOCAL: &str = "local";

/// One line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Winner {
    /// Its devices.
    pub selector: Rule,
    /// Each macro's value.
    pub defines: SortedMap<String, String>,
    /// The local size, in no dimensions if there is none.
    pub local: Vec<usize>,
    /// Where it is in its file, counted from 1.
    pub line: usize,
}
crate::wire_struct!(Winner { selector, defines, local, line });

/// A file's lines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Winners(pub Vec<Winner>);
crate::wire_struct!(Winners { 0 });

/// A line that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct WinnersError {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong.
    pub problem: String,
}

/// The facts that a device's kin share with it.
fn family(fact_of: impl Fn(Fact) -> String) -> Rule {
    let facts =
        [Fact::Platform, Fact::ComputeCapability, Fact::AmdProcessor, Fact::IntelIp].map(|fact| (fact, fact_of(fact)));
    facts
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .fold(Rule::default(), |rule, (fact, value)| rule.equals(fact, value))
}

impl Winner {
    /// The selector that a tuner gives a device: its name and its family.
    pub fn selector_of(device: &Identity) -> Rule {
        family(|fact| device.get(fact).into()).equals(Fact::Device, device.get(Fact::Device))
    }

    /// The settings with a winner's defines, if there is one.
    pub fn apply(winner: Option<&Self>, settings: &Settings) -> Result<Settings, SettingError> {
        settings.with(&winner.map(Self::options).unwrap_or_default())
    }

    /// Its defines, for a load.
    pub fn options(&self) -> Options {
        self.defines.iter().fold(Options::new(), |options, (name, value)| options.define(name, value.as_str()))
    }

    /// The selector by which other devices of its family take it: only a tuner's has one.
    pub fn kin(&self) -> Option<Rule> {
        let is_exact = self.selector.conditions().iter().all(|condition| condition.test == Test::Equals);
        let is_tuned =
            is_exact && [Fact::Device, Fact::Platform].iter().all(|fact| !self.selector.get(*fact).is_empty());
        is_tuned.then(|| family(|fact| self.selector.get(fact).into()))
    }

    fn parse(text: &str, line: usize) -> Result<Self, String> {
        let (selector, values) =
            text.rsplit_once(':').ok_or("expected `selector: NAME=value ...`, such as `device ~ H100: TILE=32`")?;
        let mut winner = Self { line, ..Self::default() };
        for condition in selector.split(" & ").map(str::trim).filter(|condition| *condition != "*") {
            let at = condition
                .find(['=', '~'])
                .ok_or_else(|| format!("expected `fact = text` or `fact ~ text`, not {condition:?}"))?;
            let (name, value) = (condition[..at].trim(), condition[at + 1..].trim());
            let unknown =
                || format!("unknown fact {name:?}: expected one of {}", FACTS.map(|(name, _)| name).join(", "));
            let (_, fact) = FACTS.into_iter().find(|(known, _)| *known == name).ok_or_else(unknown)?;
            if value.is_empty() || !winner.selector.get(fact).is_empty() {
                return Err(format!("`{name}` must be given one text"));
            }
            winner.selector = if &condition[at..=at] == "=" {
                winner.selector.equals(fact, value)
            } else {
                winner.selector.contains(fact, value)
            };
        }
        for pair in values.split_whitespace() {
            let (name, value) = pair
                .split_once('=')
                .filter(|(_, value)| !value.is_empty())
                .ok_or_else(|| format!("expected NAME=value, not {pair:?}"))?;
            if winner.defines.insert(name.into(), value.into()).is_some() {
                return Err(format!("`{name}` is given twice"));
            }
        }
        if let Some(local) = winner.defines.remove(LOCAL) {
            let extents: Option<Vec<_>> =
                local.split('x').map(|extent| extent.parse().ok().filter(|extent| *extent > 0)).collect();
            winner.local = extents
                .filter(|extents| extents.len() <= 3)
                .ok_or_else(|| format!("expected a local size such as 64 or 16x16, not {local:?}"))?;
        }
        Self::apply(Some(&winner), &Settings::default()).map_err(|error| error.to_string())?;
        Ok(winner)
    }

    /// What follows the selector on its line.
    pub fn values(&self) -> String {
        let local =
            (!self.local.is_empty()).then(|| self.local.iter().map(usize::to_string).collect::<Vec<_>>().join("x"));
        let pairs = self
            .defines
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .chain(local.map(|local| format!("{LOCAL}={local}")));
        pairs.collect::<Vec<_>>().join(" ")
    }
}

impl fmt::Display for Winner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let conditions = self.selector.conditions().iter().filter_map(|condition| {
            let (name, _) = FACTS.iter().find(|(_, fact)| *fact == condition.fact)?;
            Some(format!("{name} {} {}", if condition.test == Test::Equals { '=' } else { '~' }, condition.value))
        });
        let selector = conditions.collect::<Vec<_>>().join(" & ");
        write!(f, "{}: {}", if selector.is_empty() { "*" } else { &selector }, self.values())
    }
}

impl Winners {
    /// Reads a file. Empty lines, and those that start with `#`, are passed over.
    pub fn parse(text: &str) -> Result<Self, WinnersError> {
        let mut winners = Vec::<Winner>::new();
        for (text, line) in text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..) {
            let fail = |problem| WinnersError { line, problem };
            if text.starts_with("<<<<<<<") {
                return Err(fail("a merge conflict has not been resolved".into()));
            } else if !text.is_empty() && !text.starts_with('#') {
                let winner = Winner::parse(text, line).map_err(fail)?;
                if let Some(earlier) = winners.iter().find(|earlier| earlier.selector == winner.selector) {
                    return Err(fail(format!("line {} has the same selector", earlier.line)));
                }
                winners.push(winner);
            }
        }
        Ok(Self(winners))
    }

    /// What the devices of a target can take, where nothing stands for the defaults.
    ///
    /// `known` has a device's facts, or only those of a family, or none for a target that serves any device.
    pub fn for_target(&self, known: &Identity) -> Vec<Option<&Winner>> {
        let may_hold = |condition: &super::Condition| match (condition.fact, known.get(condition.fact)) {
            (Fact::Device | Fact::Driver | Fact::Platform, "") => true,
            _ => condition.holds_for(known),
        };
        let has_family = |winner: &Winner| winner.kin().is_none_or(|kin| kin.conditions().len() > 1);
        let may_fit = |winner: &&Winner| {
            known.facts().next().is_none() || has_family(winner) && winner.selector.conditions().iter().all(may_hold)
        };
        let narrower =
            self.0.iter().filter(|winner| known.get(Fact::Device).is_empty() && winner.selector.check(known).is_err());
        [self.of(known)].into_iter().chain(narrower.filter(may_fit).map(Some)).collect()
    }

    /// The line that names the device, else one for its family, else a wider one. Of equals, the first.
    pub fn of(&self, device: &Identity) -> Option<&Winner> {
        let rank = |rule: &Rule| {
            FACTS.map(|(_, fact)| {
                rule.conditions()
                    .iter()
                    .find(|condition| condition.fact == fact)
                    .map_or(2, |condition| condition.test as u8)
            })
        };
        let own = self.0.iter().map(|winner| (winner.selector.clone(), winner));
        let kin = self.0.iter().filter_map(|winner| Some((winner.kin()?, winner)));
        // A line that was written for a family goes before one that a relative lends.
        let fitting = own
            .map(|line| (false, line))
            .chain(kin.map(|line| (true, line)))
            .filter(|(_, (rule, _))| rule.check(device).is_ok());
        fitting
            .min_by_key(|(is_lent, (rule, _))| {
                (rank(rule).iter().position(|rank| *rank < 2).unwrap_or(FACTS.len()), *is_lent, rank(rule))
            })
            .map(|(_, (_, winner))| winner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_takes_its_own_line_then_its_family_s_then_a_wider_one() {
        let text = "\u{feff}# notes\r\n*: T=1\r\nplatform ~ NVIDIA: T=2\nplatform = NVIDIA CUDA & device = H100: PCIe & nvidia = 9.0: T=3 local=16x4\n\ndevice ~ A10: T=4\n";
        let winners = Winners::parse(text).unwrap();
        let value = |platform: &str, name: &str, capability: &str| {
            let device = Identity::from_facts([
                (Fact::Platform, platform),
                (Fact::Device, name),
                (Fact::ComputeCapability, capability),
            ]);
            winners.of(&device).unwrap().values()
        };
        assert_eq!(
            [value("NVIDIA CUDA", "H100: PCIe", "9.0"), value("NVIDIA CUDA", "H200", "9.0")],
            ["T=3 local=16x4"; 2]
        );
        assert_eq!(
            [value("NVIDIA CUDA", "A100", "8.0"), value("NVIDIA CUDA", "T4", "7.5"), value("Other", "H200", "")],
            ["T=4", "T=2", "T=1"]
        );
        for winner in &winners.0 {
            assert_eq!(Winner::parse(&winner.to_string(), winner.line).as_ref(), Ok(winner));
        }
    }

    #[test]
    fn a_bad_line_is_named() {
        for bad in [
            "TILE=3",
            "gpu = x: A=1",
            "device =: A=1",
            "device x: A=1",
            "device = x: A",
            "device = x: A=1 A=2",
            "device = x: local=0",
            "device = x: 1A=2",
            "device = x: A=/*",
            "<<<<<<< HEAD",
            "*: B=1",
        ] {
            assert_eq!(Winners::parse(&format!("*: A=1\n\n{bad}\n")).unwrap_err().line, 3, "{bad}");
        }
    }
}
